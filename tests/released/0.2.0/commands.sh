#!/bin/sh
# Opens the files that vcost 0.2.0 stored. Usage, in this folder: commands.sh VCOST PLUGIN.so
# Lines that start with "model:" hold figures that a better cost model may change.
set -eu
vcost=$1 plugin=$2
# first PREFIX ARGUMENT...: the first line of a command that must succeed.
first() {
  prefix=$1
  shift
  output=$("$vcost" "$@" 2>/dev/null)
  printf '%s %s\n' "$prefix" "$(printf '%s\n' "$output" | sed -n 1p)"
}
first open-kind: estimate 'npu::Matmul<f16>' b=1 m=10 k=10 n=128 --target files/npu.json --estimators files/npu_estimators.json
first plug-in-kind: estimate 'lanes::Matmul<f16>' m=2 k=3 n=16 --target lanes8 --plugin "$plugin"
first fitted: estimate K n=257 --estimators files/fitted.json
first stated: graph files/program.json
first model: plan cost files/plan.json
first model: estimate 'gpu::Matmul<f16>' m=512 n=512 k=512 --target files/calibrated.json
first config: model files/config.json --target files/calibrated.json --runtime files/runtime.json \
  --batch 2 --prompt 64 --generate 8 --devices 2 --stages 2 --type bf16 --weight-type int8 --cache-type fp8
first model: model files/config.json --target h100 --batch 1:4:x2 --csv
