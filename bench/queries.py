"""Times queries from Python, each against its baseline in the same run.

Its argument is the path of `vcost_bench`, which times the bound queries of C++.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import timeit
import warnings
from pathlib import Path

import vcost

# A vertex, its target, a change to that, and its fields.
QUERIES = [
    ("NonLinearity1D<half,SWISH>", "ipu2", {"workerContexts": 4}, {"data": 1024}),
    ("gpu::Matmul<bf16>", "h100", {"linkDevices": 4}, {"m": 1024, "n": 4096, "k": 4096}),
]


def least_seconds(statement: str, runs: int, **names: object) -> float:
    return min(timeit.repeat(statement, globals=names, number=runs, repeat=25)) / runs


def report(name: str, ours: float, baseline: float, goal: float | None = None) -> None:
    met = "" if goal is None else f", goal {goal}: {'met' if ours <= goal * baseline else 'missed'}"
    print(f"  {name}: {1e9 * ours:,.0f} ns, {ours / baseline:.2f} of {1e9 * baseline:,.0f} ns{met}")


def seconds_in_cpp(vertex: str) -> float:
    command = [
        sys.argv[1],
        f"--benchmark_filter=C API, {vertex.split('<')[0]}/baseline",
        "--benchmark_repetitions=25",
        "--benchmark_min_time=0.02",
    ]
    *_, time_taken, unit = subprocess.check_output(command, stderr=subprocess.DEVNULL).split()
    return float(time_taken) * {b"ns": 1e-9, b"us": 1e-6}[unit]


def time_bound(vertex: str, fields: dict[str, int]) -> None:
    values = ", ".join(map(str, fields.values()))
    one = least_seconds(f"bound({values})", 10000, bound=vcost.bind(vertex, list(fields)))
    report("Bound, over C++'s", one, seconds_in_cpp(vertex), 3)
    report("The same, over a built-in's call", one, least_seconds("divmod(4096, 3)", 10000))


def time_targets(vertex: str, keys: dict[str, object], fields: dict[str, int]) -> None:
    def seconds_on(target: object) -> float:
        names = {"estimate": vcost.estimate, "target": target, "fields": fields}
        return least_seconds(f"estimate({vertex!r}, target=target, **fields)", 2000, **names)

    fixed = seconds_on(vcost.Target(keys))
    report("A dict for a target, over a Target", seconds_on(keys), fixed, 2)
    report("A dict of all its keys", seconds_on(dict(vcost.Target(keys))), fixed, 2)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "target.json")
        path.write_text(json.dumps(keys))
        report("A file", seconds_on(path), fixed, 2)


def time_warning(vertex: str, fields: dict[str, int]) -> None:
    def seconds_on(card: str) -> float:
        names = {"estimate": vcost.estimate, "card": card, "fields": fields}
        return least_seconds(f"estimate({vertex!r}, target=card, **fields)", 2000, **names)

    print("A card without a calibration")
    report(
        "A query that warns, over one that does not", seconds_on("rtx4090"), seconds_on("h100"), 1.8
    )


def time_sweep(vertex: str) -> None:
    names = {"sweep": vcost.sweep, "estimate": vcost.estimate, "v": vertex, "sizes": range(10000)}
    loop = least_seconds("[estimate(v, data=size) for size in sizes]", 1, **names) / 10000
    point = least_seconds("sweep(v, data=sizes)", 1, **names) / 10000
    print("vcost.sweep")
    report("A point, over a query by name", point, loop, 1)


def time_planner() -> None:
    registry = vcost.Registry()
    registry.estimator("ConvPartial1x1Out", override=True)(lambda v, target: v.replaced(target))
    g = vcost.Graph()
    for rows in range(64, 1088, 64):
        g.output(g.matmul(g.input((rows, 1024), "f16"), g.weight((1024, 1024), "f16")))

    def seconds_on(cores: list[int]) -> float:
        os.sched_setaffinity(0, cores)
        start = time.perf_counter()
        registry.model(g, target="ipu2", plans=vcost.Plans())
        return time.perf_counter() - start

    cores = sorted(os.sched_getaffinity(0))
    one, every = zip(*[(seconds_on(cores[:1]), seconds_on(cores)) for _ in range(7)], strict=True)
    print("A Python estimator under the planner")
    # The margin is for noise, since both do the same work.
    report(f"On {len(cores)} cores, over one", min(every), min(one), 1.05)


if __name__ == "__main__":
    warnings.simplefilter("ignore", vcost.EstimateWarning)
    for name, base, change, values in QUERIES:
        print(name)
        time_bound(name, values)
        time_targets(name, {"base": base, **change}, values)
    time_warning(QUERIES[1][0], QUERIES[1][3])
    time_sweep(QUERIES[0][0])
    time_planner()
