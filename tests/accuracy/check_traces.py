"""Checks the reader of profiler traces against figures that were worked out without it.

Usage: check_traces.py VCOST FOLDER, where FOLDER has the traces and their kernels.jsonl.
"""

import json
import math
import subprocess
import sys
from pathlib import Path
from typing import Any

REFUSED = {"a100_alexnet_no_shapes": "record_shapes=True"}
# Those for which no figures were worked out, with the card that each must be read as.
WITHOUT_CASES = {"mi300x_bert_small": "mi300x"}


def query_of(row: dict[str, Any]) -> str:
    """One entry of a convolution's list stands for all its dimensions."""
    fields = row["fields"]
    rank = len(fields.get("field", []))
    whole = {k: v * rank if isinstance(v, list) and len(v) == 1 else v for k, v in fields.items()}
    return json.dumps([row["vertex"], whole], sort_keys=True)


def faults_of(vcost: str, trace: Path, cases: list[dict[str, Any]]) -> list[str]:
    name = trace.name.removesuffix(".json.gz")
    command = [vcost, "validate", str(trace), "--json"]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    if name in REFUSED:
        print(f"{name}: refused")
        is_told = run.returncode == 1 and REFUSED[name] in run.stderr
        return [] if is_told else [f"{name} should be told of {REFUSED[name]}: {run.stderr}"]
    if run.returncode != 0:
        return [run.stderr]
    (report,) = json.loads(run.stdout)["traces"]
    read = {query_of(kernel): kernel for kernel in report["kernels"]}
    own = [case for case in cases if case["note"].startswith(name + ";")]
    is_known = own or (read and WITHOUT_CASES.get(name) == report["target"])
    faults = [] if is_known else [f"{name} has no cases"]
    for case in own:
        kernel = read.get(query_of(case))
        if (
            kernel is None
            or report["target"] != case["target"]
            or f"median of {kernel['runs']};" not in case["note"]
            # The cases are rounded to a nanosecond.
            or not math.isclose(kernel["measuredSeconds"], case["expect"]["seconds"], abs_tol=1e-9)
        ):
            faults.append(f"{case} is read on {report['target']} as {kernel}")
    agreeing = len(own) - len(faults)
    print(f"{name}: {agreeing} of {len(own)} agree; {report['coveredPercent']:.1f}% is covered")
    return faults


def main(vcost: str, folder: str) -> int:
    lines = Path(folder, "kernels.jsonl").read_text().splitlines()
    cases = [json.loads(line) for line in lines]
    traces = sorted(Path(folder).glob("*.json.gz"))
    faults = [fault for trace in traces for fault in faults_of(vcost, trace, cases)]
    print("\n".join(faults), end="", file=sys.stderr)
    return 1 if faults or not traces else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
