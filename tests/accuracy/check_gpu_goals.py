"""Holds the gpu module to its goals on the published timings: check_gpu_goals.py VCOST FOLDER."""

import json
import subprocess
import sys
from pathlib import Path

GOALS = Path(__file__).parents[1] / "data" / "gpu" / "goals.json"


def meets(vcost: str, name: str, goal: dict[str, float], arguments: list[str]) -> bool:
    command = [vcost, "validate", "--json", "--target", "h100", *arguments]
    errors = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    median, tail = errors["medianPercent"], errors["p90Percent"]
    holds: bool = median <= goal["medianPercent"] and tail <= goal["p90Percent"]
    print(
        f"{name}: median {median:.1f}%, 90th percentile {tail:.1f}%", "" if holds else f"> {goal}"
    )
    return holds


def main() -> int:
    vcost, folder = sys.argv[1:]
    goals = json.loads(GOALS.read_text())
    files = {name: f"{folder}/{name}.csv" for name in goals["files"]}
    results = [meets(vcost, name, goals["files"][name], [path]) for name, path in files.items()]
    left_out = [*files.values(), "--set", "calibration.leaveOut=true"]
    results.append(meets(vcost, "each card left out", goals["leftOut"], left_out))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
