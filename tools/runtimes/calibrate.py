"""Fits the few numbers of each built-in runtime to the times of whole networks.

usage: calibrate.py VCOST CASES.jsonl...

A case is a line with the "file" and the "args" of `vcost model`, the "seconds" to "expect", and a
"set". It rewrites targets/runtimes, and prints each set's errors with each file left out in turn.
"""

import json
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Runtime = dict[str, Any]

RUNTIMES = Path(__file__).resolve().parents[2] / "targets/runtimes"
# A case with a relative error of this size counts half.
OUTLIER = 0.15


@dataclass(frozen=True)
class Number:
    """A network's time is linear in `amount`, and the number has no effect where that is 0."""

    group: str
    key: str

    def put(self, runtime: Runtime, amount: float) -> None:
        value = 1 / (1 + amount) if self.group == "efficiency" else max(0.0, 1000 * amount)
        runtime.setdefault(self.group, {})[self.key] = float(f"{value:.3g}")


EFFICIENCIES = [Number("efficiency", key) for key in ("convolution", "groupedConvolution", "other")]
HOST_TIMES = [Number("hostMicroseconds", key) for key in ("step", "sequence", "devices")]
FITTED = {
    "eager": EFFICIENCIES,
    "compiled": EFFICIENCIES,
    "tensorrt": HOST_TIMES,
    "vllm": HOST_TIMES,
}


@dataclass(frozen=True)
class Case:
    group: str
    file: Path
    args: list[str]
    runtime: str
    seconds: float


def read_cases(path: Path) -> list[Case]:
    cases = []
    for row in map(json.loads, path.read_text().splitlines()):
        at = row["args"].index("--runtime")
        args = row["args"][:at] + row["args"][at + 2 :]
        runtime, seconds = row["args"][at + 1], row["expect"]["seconds"]
        cases.append(Case(row["set"], path.parent / row["file"], args, runtime, seconds))
    return cases


def ratios(vcost: str, runtime: Runtime, cases: list[Case]) -> Array:
    """Each estimate over its measurement."""
    with NamedTemporaryFile("w", suffix=".json") as file, ThreadPoolExecutor() as pool:
        json.dump(runtime, file)
        file.flush()

        def ratio(case: Case) -> float:
            command = [vcost, "model", str(case.file), "--json", "--runtime", file.name, *case.args]
            output = subprocess.run(command, capture_output=True, check=True).stdout
            return float(json.loads(output)["seconds"] / case.seconds)

        return np.array(list(pool.map(ratio, cases)))


def solve(slopes: Array, gaps: Array) -> Array:
    """Least squares with Cauchy's loss, and a slight pull towards no effect."""
    pull = 0.05 * np.eye(slopes.shape[1])
    weights = np.ones(len(gaps))
    for _ in range(30):
        rows = np.vstack([slopes * weights[:, None], pull])
        wanted = np.concatenate([gaps * weights, np.zeros(len(pull))])
        amounts: Array = np.linalg.lstsq(rows, wanted, rcond=None)[0]
        weights = (1 + ((slopes @ amounts - gaps) / OUTLIER) ** 2) ** -0.5
    return amounts


def calibrate(vcost: str, name: str, cases: list[Case]) -> Array:
    """Rewrites the runtime, and returns the error of each case when its file is left out."""
    path, numbers = RUNTIMES / f"{name}.json", FITTED[name]

    def runtime_with(amounts: Array) -> Runtime:
        runtime: Runtime = json.loads(path.read_text())
        for number, amount in zip(numbers, amounts, strict=True):
            number.put(runtime, amount)
        return runtime

    plain = ratios(vcost, runtime_with(np.zeros(len(numbers))), cases)
    probes = [ratios(vcost, runtime_with(unit), cases) for unit in np.eye(len(numbers))]
    slopes, gaps = np.array(probes).T - plain[:, None], 1 - plain
    errors = np.zeros(len(cases))
    for file in {case.file for case in cases}:
        held = np.array([case.file == file for case in cases])
        errors[held] = slopes[held] @ solve(slopes[~held], gaps[~held]) - gaps[held]
    path.write_text(json.dumps(runtime_with(solve(slopes, gaps)), indent=2) + "\n")
    return errors


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    cases = [case for path in sys.argv[2:] for case in read_cases(Path(path))]
    errors = defaultdict(list)
    for name in sorted({case.runtime for case in cases}):
        own = [case for case in cases if case.runtime == name]
        for case, error in zip(own, calibrate(sys.argv[1], name, own), strict=True):
            errors[case.group].append(100 * abs(error))
    for group, each in sorted(errors.items()):
        median, high = np.percentile(each, [50, 90])
        print(f"{group}: {len(each)} cases, median {median:.1f}%, 90th percentile {high:.1f}%")


if __name__ == "__main__":
    main()
