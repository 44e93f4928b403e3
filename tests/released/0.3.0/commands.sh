#!/bin/sh
# Runs the commands that vcost 0.3.0 added, on files that it stored.
# Usage, in this folder: commands.sh VCOST PLUGIN.so SCRATCH_FOLDER
# The note of files/kernels.json gives the formulas behind every time.
set -eu
vcost=$1 plugin=$2 work=$3
# show LABEL PATTERN ARGUMENT...: what the pattern first matches in the output of a command that must succeed.
show() {
  label=$1 pattern=$2
  shift 2
  "$vcost" "$@" >"$work/output" 2>"$work/errors" || { cat "$work/errors" >&2 && exit 1; }
  echo "$label: $(grep -oE -- "$pattern" "$work/output" | sed -n 1p | tr -s ' ')"
}
# refuses LABEL ARGUMENT...: the error code of a command.
refuses() {
  label=$1
  shift
  echo "$label: $("$vcost" "$@" --json 2>/dev/null | grep -oE 'does-not-fit|bad-field|wrong-target' | sed -n 1p)"
}
chip='--target files/chip.json --estimators files/kernels.json'
toy="files/config.json --family files/families.json --prompt 24 $chip"

# 1000 cycles and 262144 MACs, at 2048 a cycle in s8 and 1024 in f16. Only f16 was timed.
show for '^[0-9]+ cycles.*' estimate 'toy::Matmul<s8>' m=32 n=128 k=64 $chip
show timed 'fidelity +[a-z]+' estimate 'toy::Matmul<f16>' m=32 n=128 k=64 --explain $chip
show untimed 'fidelity +[a-z]+' estimate 'toy::Matmul<s8>' m=32 n=128 k=64 --explain $chip
show changed 'fidelity +[a-z]+' estimate 'toy::Matmul<f16>' m=32 n=128 k=64 --explain $chip --set extra.lanes=32
show parts 'memory +[0-9]+ cycles' estimate 'toy::Map<add,f16>' elements=641 --explain $chip
# The prior is 900 cycles, and 0.8 of 2048 MACs a cycle.
show prior '^[0-9]+ cycles' estimate 'toy::Matmul<f16>' m=32 n=128 k=64 --target files/toy.json --estimators files/kernels.json
# 64^2 + 7 + 3 + 100. The 513 rows of 64 elements fit the buffer of 65536 bytes in s8, and not in f16.
show functions '^[0-9]+ cycles' estimate 'toy::Window<s8>' 'sizes=[64]' rows=513 $chip
refuses limits estimate 'toy::Window<f16>' 'sizes=[64]' rows=513 $chip
refuses requires estimate 'toy::Window<f16>' 'sizes=[64]' rows=1 $chip
refuses most estimate 'toy::Matmul<f16>' m=1000001 n=1 k=1 $chip
refuses kind estimate 'toy::Collective<all-reduce>' bytes=64 --target h100 --estimators files/kernels.json
show plug-in '^[0-9]+ cycles' estimate 'mine::Scan<f16>' elements=10 --plugin "$plugin" $chip

# The whole graph has 3 x 2 products of 524288 MACs, and one of 262144. main.cpp works out its cycles.
show graph '[0-9]+ MACs' model files/graph.json $chip
show layer '^chip,head,Head,32x128,[0-9]+,[0-9]+' model files/graph.json --csv $chip
show launches 'link:tensor' model files/graph.json --launches --trace "$work/trace.json" $chip
show text 'f16\[128/tensor,64\]' model files/graph.json --dump-graph $chip
show stages '^runs on +[0-9]+ devices' model files/graph.json --stages 3 $chip
# At half its speed, the softmax takes 64 cycles more. The HLO module is one product of 1256 cycles.
show runtime '^cycles +[0-9]+' model files/graph.json --runtime files/runtime.json $chip
show hlo '^cycles +[0-9]+' model files/module.hlo --runtime files/runtime.json $chip

show server '^clients +[0-9]+' model $toy --concurrency 4 --generate 8
show training '^micro-batches +[0-9]+' model $toy --train --batch 8 --stages 2 --devices 2 --sequence-parallel --recompute attention
show search '--devices 1 --stages 2 --replicas 1' search $toy --train --batch 8 --total-devices 2
show calibrate '^chip +[0-9]+' calibrate files/timings.csv --target files/toy.json --estimators files/kernels.json -o "$work/chip.json"
show runs '^efficiency\.matmul' calibrate files/runs.jsonl --runtime xla --fit efficiency.matmul -o "$work/runtime.json"
# 2 x 512^3 flops, on a stored calibration and on machines that are new.
for target in files/card.json mi300x; do
  show "$target" '[0-9]+ flops' estimate 'gpu::Matmul<f16>' m=512 n=512 k=512 --target $target
done
show tpu '[0-9]+ flops' estimate 'tpu::Matmul<bf16>' m=512 n=512 k=512 --target tpu_v5e
