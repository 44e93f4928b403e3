"""Calibrates an estimator that is written in Python."""

from pathlib import Path

import vcost

NPU = Path(__file__).parents[1] / "npu"

CHIP = vcost.TunableSet(
    "chip",
    launchCycles=vcost.Tunable(prior=2000, least=100, most=100_000),
    rate=vcost.Tunable(prior=0.9, least=0.1, most=1),
    bandwidth=vcost.Tunable(prior=0.9, least=0.1, most=1),
)


@vcost.estimator("npu::Matmul<f16>", tunables=CHIP)
def matmul(vertex: vcost.Vertex, target: vcost.Target) -> vcost.Estimate:
    m, n, k = (vertex.number(name) for name in "mnk")
    flops, moved = 2 * m * n * k, 2 * (m * k + k * n + m * n)
    flops_per_cycle = target["matrixFlopsPerSecond.f16"] / target["clockHz"]
    bytes_per_cycle = target["memoryBytesPerSecond"] / target["clockHz"]
    launch = round(vertex.tuned("launchCycles"))
    compute = round(flops / flops_per_cycle / vertex.tuned("rate"))
    memory = round(moved / bytes_per_cycle / vertex.tuned("bandwidth"))
    return vcost.Estimate(launch + max(compute, memory), flops, launch=launch, compute=compute)


# Made-up microseconds, by m, n and k.
TIMES = {
    (1, 256, 256): 6.9,
    (1, 1024, 1024): 20.5,
    (1, 4096, 4096): 221,
    (8, 14336, 4096): 804,
    (256, 256, 256): 8.7,
    (512, 3072, 768): 111,
    (1024, 1024, 1024): 93.4,
    (4096, 4096, 4096): 5860,
}
rows = [
    {"vertex": "npu::Matmul<f16>", "m": m, "n": n, "k": k, "seconds": 1e-6 * microseconds}
    for (m, n, k), microseconds in TIMES.items()
]
report = vcost.calibrate(rows, target=NPU / "npu.json")
chip = report["calibrated"]
print(f"held-out error {report['sets'][0]['after']['medianPercent']:.0f}%")
print(vcost.estimate("npu::Matmul<f16>", m=2048, n=2048, k=2048, target=chip).fidelity)
