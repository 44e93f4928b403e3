"""Holds vcost to its goals against published figures, which lie outside the repository.

usage: check_goals.py VCOST FOLDER

FOLDER has the case files and their `score` program. A file that is absent is reported as unchecked.
"""

import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple


class Goal(NamedTuple):
    """The most that the median error and its 90th percentile may be, in percent."""

    file: str
    median: float
    percentile90: float
    subset: str = ""
    # Where the goal for the 90th percentile is not reached, what keeps it from getting worse.
    # docs/accuracy.md gives the cause.
    ceiling: float = 0


GOALS = [
    Goal("ipu/bow-matmul.jsonl", 6, 23),
    Goal("ipu/ipu2-gemm.jsonl", 3.5, 6),
    Goal("ipu/ipu2-fc-training.jsonl", 3, 17),
    Goal("ipu/ipu2-conv-training.jsonl", 3.5, 10),
    Goal("ipu/networks/cases.jsonl", 20, 30, "reduce"),
    Goal("ipu/networks/cases.jsonl", 30, 30, "embedding"),
    Goal("ipu/networks/cases.jsonl", 20, 20, "recurrent"),
    Goal("ipu/networks/cases.jsonl", 12, 25, "network", ceiling=32),
    Goal("gpu/networks/cases.jsonl", 15, 40, "eager"),
    Goal("gpu/networks/cases.jsonl", 15, 35, "compiled"),
    Goal("gpu/networks/cases.jsonl", 12, 30, "tensorrt-half"),
    Goal("gpu/networks/cases.jsonl", 20, 45, "tensorrt-int8"),
    Goal("llm/times.jsonl", 8, 20, "one device"),
    Goal("llm/times.jsonl", 8, 20, "several devices"),
    Goal("llm/times.jsonl", 15, 35, "experts", ceiling=110),
]


def is_missed(goal: Goal, vcost: str, folder: Path) -> bool:
    name = f"{goal.file} {goal.subset}".strip()
    if not (folder / goal.file).is_file():
        print(f"NOT CHECKED  {name}: there is no such file in {folder}")
        return False
    only = ["--only", f'"set": "{goal.subset}"'] if goal.subset else []
    command = [str(folder / "score"), "--close", *only, vcost, str(folder / goal.file)]
    report = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False).stdout
    figures = re.findall(r"median error (\S+)%, 90th percentile (\S+)%", report)
    if len(figures) != 1:
        print(f"FAILED       {name}: expected one line of figures, but got {report!r}")
        return True
    median, percentile90 = map(float, figures[0])
    met = median <= goal.median and percentile90 <= goal.percentile90
    held = median <= goal.median and percentile90 <= goal.ceiling
    verdict = "met" if met else "short, known" if held else "MISSED"
    print(
        f"{verdict:12} {name}: median {median}% (goal {goal.median}%), "
        f"90th percentile {percentile90}% (goal {goal.percentile90}%)"
    )
    return not (met or held)


def main() -> int:
    vcost, folder = sys.argv[1:]
    missed = [goal for goal in GOALS if is_missed(goal, vcost, Path(folder))]
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
