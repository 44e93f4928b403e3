"""Checks `vcost model` on a folder of real exports: check_exports.py VCOST FOLDER

The folder's expected.json gives, for each file, the "inputs" to bind, its "macs", and the "op",
"out" and "macs" of each of its "layers" that multiplies.
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any

TARGETS = ("ipu21", "h100")
# The only products that expected.json counts.
LISTED = ("Conv", "ConvTranspose", "Gemm", "MatMul")


def faults(vcost: str, file: Path, target: str, expected: dict[str, Any]) -> Iterator[str]:
    command = [vcost, "model", str(file), "--target", target, "--json"]
    for name, shape in expected["inputs"].items():
        command += ["--input", f"{name}={'x'.join(map(str, shape))}"]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    if run.returncode != 0:
        yield f"exit status {run.returncode}: {run.stderr.strip()}"
        return
    cost = json.loads(run.stdout)

    products = [each for each in cost["layers"] if each["macs"] and each["op"] in LISTED]
    if (macs := sum(each["macs"] for each in products)) != expected["macs"]:
        yield f"{macs} MACs in all, not {expected['macs']}"
    # Layers are matched in order, since inlining a function or a branch moves their positions.
    for found, wanted in zip_longest(
        [(each["op"], each["outputShape"], each["macs"]) for each in products],
        [(each["op"], each["out"], each["macs"]) for each in expected["layers"]],
    ):
        if found != wanted:
            yield f"the first layer that differs is {found}, not {wanted}"
            break
    for layer in cost["unmodelled"]:
        yield f"{layer['name']} ({layer['op']}) is unmodelled: {layer['reason']}"


def main(vcost: str, folder: str) -> int:
    exports = json.loads(Path(folder, "expected.json").read_text())
    failures = [
        f"{name} on {target}: {fault}"
        for name, expected in exports.items()
        for target in TARGETS
        for fault in faults(vcost, Path(folder, name), target, expected)
    ]
    print(*failures, f"{len(exports)} networks, {len(failures)} faults", sep="\n")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
