"""Has XLA schedule a program for eight H100s by vcost's times. It needs no GPU.

usage: schedule.py VCOST, with the packages that scripts/test-clients installs.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

# JAX reads these as it is imported.
os.environ["JAX_PLATFORMS"] = "cpu"
os.environ["XLA_FLAGS"] = f"--xla_gpu_cuda_data_dir={sys.prefix}"
os.environ["PATH"] = f"{sys.prefix}/bin:{os.environ['PATH']}"

import jax
import numpy as np
from jax.experimental import topologies

H100 = """
platform_name: "CUDA"
device_description_str: "NVIDIA H100 80GB HBM3"
runtime_version { major: 12 minor: 9 }
gpu_device_info {
  cuda_compute_capability { major: 9 feature_extension: ACCELERATED_FEATURES }
  core_count: 132 fpus_per_core: 128 clock_rate_ghz: 1.98
  device_memory_size: 84978434048 memory_bandwidth: 3352320000000 l2_cache_size: 52428800
  threads_per_warp: 32 threads_per_block_limit: 1024 threads_per_core_limit: 2048
  registers_per_block_limit: 65536 registers_per_core_limit: 65536
  shared_memory_per_block: 49152 shared_memory_per_block_optin: 232448
  shared_memory_per_core: 233472
  block_dim_limit_x: 2147483647 block_dim_limit_y: 65535 block_dim_limit_z: 65535
}
"""


def step(gradient: jax.Array, x: jax.Array, weights: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Clips a summed gradient and sums it again, beside layers that need neither sum."""
    total = jax.lax.psum(jax.numpy.tanh(jax.lax.psum(gradient, "data")), "data")
    for _ in range(5):
        x = x @ weights
    return total, x


def lowered_step() -> jax.stages.Lowered:
    jax.devices()  # This loads the CUDA compiler.
    cards = topologies.get_topology_desc("h100", "cuda", target_config=H100, topology="1x1x8")
    mesh = jax.sharding.Mesh(np.array(cards.devices), ("data",))
    rows = jax.sharding.PartitionSpec("data")
    sharding = jax.sharding.NamedSharding(mesh, rows)
    arguments = [
        jax.ShapeDtypeStruct((8 * 4096, columns), "bfloat16", sharding=sharding)
        for columns in (8192, 4096, 4096)
    ]
    each = jax.shard_map(step, mesh=mesh, in_specs=rows, out_specs=rows, check_vma=False)
    return jax.jit(each).lower(*arguments)


def main() -> None:
    lowered = lowered_step()
    options: dict[str, bool | str] = {"xla_gpu_enable_latency_hiding_scheduler": True}
    results = []
    with tempfile.TemporaryDirectory() as folder:
        module, profile = Path(folder, "step.hlo"), Path(folder, "costs.pbtxt")
        for title in ("XLA's own estimates", "vcost's profile"):
            module.write_text(lowered.compile(options).as_text())
            command = [sys.argv[1], "model", module, "--json", "--launches"]
            cost = json.loads(subprocess.check_output([*command, "--xla-profile", profile]))
            options["xla_gpu_pgle_profile_file_or_directory_path"] = str(profile)
            order = [
                (launch.get("vertex") or "wait").removeprefix("gpu::").split("<")[0]
                for launch in cost["launches"]
            ]
            print(f"By {title}: {1e6 * cost['seconds']:.0f} us\n  {' '.join(order)}")
            results.append((order, cost["seconds"]))
    (first_order, first_seconds), (order, seconds) = results
    if order == first_order or seconds >= first_seconds:
        sys.exit("The profile did not shorten the schedule.")


if __name__ == "__main__":
    main()
