"""Holds vcost to its goals against published figures, which lie outside the repository.

usage: check_goals.py VCOST FOLDER

FOLDER has the case files and their `score` program. A file that is absent is reported as unchecked.
"""

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import tiles


class Goal(NamedTuple):
    """The most that the median error and its 90th percentile may be, in percent."""

    file: str
    median: float
    percentile90: float
    subset: str = ""
    # Where the goal is not reached, what keeps the two from getting worse.
    # docs/accuracy.md gives the cause.
    ceilings: tuple[float, float] = (0, 0)
    # Of a set that has several, such as "peakBytes".
    figure: str = ""

    @property
    def name(self) -> str:
        return " ".join(filter(None, [self.file, self.subset, self.figure]))


GOALS = [
    Goal("ipu/bow-matmul.jsonl", 6, 23),
    Goal("ipu/ipu2-gemm.jsonl", 3.5, 6),
    Goal("ipu/ipu2-fc-training.jsonl", 3, 17),
    Goal("ipu/ipu2-conv-training.jsonl", 3.5, 10),
    Goal("ipu/networks/cases.jsonl", 20, 20, "reduce"),
    Goal("ipu/networks/cases.jsonl", 30, 30, "embedding"),
    Goal("ipu/networks/cases.jsonl", 20, 20, "recurrent"),
    Goal("ipu/networks/cases.jsonl", 12, 25, "network", ceilings=(12, 29)),
    Goal("gpu/kernels/gb200.csv", 7, 20),
    Goal("traces/kernels.jsonl", 15, 40, "products"),
    Goal("traces/kernels.jsonl", 15, 40, "tf32 and f32 on a100"),
    Goal("gpu/networks/cases.jsonl", 9, 22, "eager"),
    Goal("gpu/networks/cases.jsonl", 11, 25, "compiled", ceilings=(11, 30)),
    Goal("gpu/networks/cases.jsonl", 8, 18, "tensorrt-half"),
    Goal("gpu/networks/cases.jsonl", 10, 32, "tensorrt-int8"),
    Goal("llm/times.jsonl", 12, 30, "one device"),
    Goal("llm/times.jsonl", 12, 30, "several devices"),
    Goal("llm/times.jsonl", 12, 30, "experts"),
    Goal("tpu/kernels.jsonl", 20, 50),
    *(
        Goal("serving/cases.jsonl", 12, 30, name, figure="secondsPerToken")
        for name in ("dense", "experts", "latent", "hybrid")
    ),
    *(
        Goal("serving/cases.jsonl", 22, 60, name, figure="firstTokenSeconds")
        for name in ("dense", "experts", "latent", "hybrid")
    ),
    Goal("serving/cases.jsonl", 12, 40, "saturated"),
    Goal("serving/cases.jsonl", 14, 25, "batch-amd"),
    Goal("training/cases.jsonl", 8, 15, "current", figure="seconds"),
    Goal("training/cases.jsonl", 8, 15, "current", figure="peakBytes"),
    Goal("training/cases.jsonl", 8, 20, "nanotron", figure="seconds"),
    Goal("training/cases.jsonl", 12, 30, "nanotron", figure="peakBytes"),
    Goal("training/cases.jsonl", 7, 15, "cluster", (8.2, 17)),
    Goal("training/cases.jsonl", 8, 22, "node"),
    Goal("training/cases.jsonl", 10, 25, "fsdp"),
]
# The gpu module's own tests share these.
KERNEL_GOALS = json.loads((Path(__file__).parents[1] / "data" / "gpu" / "goals.json").read_text())
GOALS += [
    Goal(f"serving/kernels/{name}.csv", most["medianPercent"], most["p90Percent"])
    for name, most in KERNEL_GOALS["serving"].items()
]
# For how many shapes, in percent, a tuner's tile must be among our first 1 and our first 5.
TILE_GOALS = {1: 45, 5: 88}


def is_missed(goal: Goal, median: float, percentile90: float) -> bool:
    met = median <= goal.median and percentile90 <= goal.percentile90
    held = median <= goal.ceilings[0] and percentile90 <= goal.ceilings[1]
    verdict = "met" if met else "short, known" if held else "MISSED"
    print(
        f"{verdict:12} {goal.name}: median {median:.1f}% (goal {goal.median}%), "
        f"90th percentile {percentile90:.1f}% (goal {goal.percentile90}%)"
    )
    return not (met or held)


def cases_miss(goal: Goal, vcost: str, folder: Path) -> bool:
    if not (folder / goal.file).is_file():
        print(f"NOT CHECKED  {goal.name}: there is no such file in {folder}")
        return False
    only = ["--only", f'"set": "{goal.subset}"'] if goal.subset else []
    command = [str(folder / "score"), "--close", *only, vcost, str(folder / goal.file)]
    report = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False).stdout
    figures = re.findall(
        goal.figure + r": \d+ cases, median error (\S+)%, 90th percentile (\S+)%", report
    )
    if len(figures) != 1:
        print(f"FAILED       {goal.name}: expected one line of figures, but got {report!r}")
        return True
    return is_missed(goal, *map(float, figures[0]))


def kernels_miss(vcost: str, folder: Path) -> list[bool]:
    if not folder.is_dir():
        print(f"NOT CHECKED  GPU kernels: there is no folder {folder}")
        return []

    def miss(name: str, most: dict[str, float], *arguments: str) -> bool:
        command = [vcost, "validate", "--json", "--target", "h100", *arguments]
        errors = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        goal = Goal("gpu/kernels", most["medianPercent"], most["p90Percent"], name)
        return is_missed(goal, errors["medianPercent"], errors["p90Percent"])

    files = {name: str(folder / f"{name}.csv") for name in KERNEL_GOALS["files"]}
    left_out = [*files.values(), "--set", "calibration.leaveOut=true"]
    return [
        *(miss(name, KERNEL_GOALS["files"][name], path) for name, path in files.items()),
        miss("with each card left out", KERNEL_GOALS["leftOut"], *left_out),
    ]


def tiles_miss(vcost: str, file: Path) -> list[bool]:
    if not file.is_file():
        print(f"NOT CHECKED  tuners' tiles: there is no file {file}")
        return []
    halves = tiles.places(vcost, file)
    missed = []
    for first, goal in TILE_GOALS.items():
        fitted, held_out = (100 * sum(p <= first for p in half) / len(half) for half in halves)
        missed.append(held_out < goal)
        print(
            f"{'MISSED' if missed[-1] else 'met':12} a tuner's tile among our first {first}: "
            f"{held_out:.1f}% of held-out shapes (goal {goal}%), {fitted:.1f}% of the others"
        )
    return missed


def main() -> int:
    vcost, folder = sys.argv[1], Path(sys.argv[2])
    missed = [cases_miss(goal, vcost, folder) for goal in GOALS]
    missed += tiles_miss(vcost, folder / "gpu" / "best-tiles.csv")
    return 1 if any(missed + kernels_miss(vcost, folder / "gpu" / "kernels")) else 0


if __name__ == "__main__":
    sys.exit(main())
