"""Times kernels on the device at hand through PyTorch, as measurements for `vcost calibrate`."""

from __future__ import annotations

import argparse
import itertools
import json
import shlex
import sys
import time
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import Error, EstimateWarning, Target, _native, estimate
from ._measure_card import starting_target
from ._measure_plan import BYTES, KINDS, Kernel, key_of, plan

if TYPE_CHECKING:
    from ._measure_device import Device

__all__ = ["main"]

# No kernel is tried that is estimated to take longer. This is long enough to meet a power limit.
_LONGEST_SECONDS = 0.01
_INTERRUPTED = 130


def _above_zero(convert: Callable[[str], float]) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not convert(text) > 0:
            raise argparse.ArgumentTypeError("it must be above zero")
        return convert(text)

    return number


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m vcost.measure", description=__doc__)
    add = parser.add_argument
    add("-o", "--output", type=Path, default="timings.jsonl", help="by default %(default)s")
    add("--device", help="cpu, cuda or cuda:N; by default the first GPU, or else the CPU")
    add("--seconds", type=_above_zero(float), default=180, help="the budget; by default 180")
    add("--kernels", type=_above_zero(int), default=700, help="the most to time; by default 700")
    add("--types", nargs="+", choices=list(BYTES), help="by default, all that the device has")
    add("--kinds", nargs="+", choices=KINDS, default=KINDS, help="by default, all")
    add("--seed", type=int, default=0, help="chooses the shapes")
    add("--target", help="the name or file of the device's target, if you have one")
    existing = parser.add_mutually_exclusive_group()
    existing.add_argument("--resume", action="store_true", help="add to an existing output")
    existing.add_argument("--force", action="store_true", help="replace an existing output")
    return parser


def _say(text: str) -> None:
    print(("\r\x1b[K" if sys.stderr.isatty() else "") + text, file=sys.stderr)


class _Progress:
    """A bar on a terminal, and a line for each tenth in a log."""

    def __init__(self, kernels: int, seconds: float, start: float) -> None:
        self._kernels, self._seconds, self._start = kernels, seconds, start
        self._tenths = 0

    def show(self, done: int) -> None:
        spent = time.monotonic() - self._start
        share = min(1.0, max(done / self._kernels, spent / self._seconds))
        bar = f"[{'#' * int(30 * share):30}] {done} of {self._kernels} kernels, {spent:.0f} s"
        if sys.stderr.isatty():
            print("\r" + bar, end="", file=sys.stderr, flush=True)
        elif int(10 * share) > self._tenths:
            self._tenths = int(10 * share)
            _say(bar)


class _Output:
    """The file of rows. Each is on disk before the next kernel runs, and none is touched sooner."""

    def __init__(self, path: Path, resume: bool, force: bool) -> None:
        self.path = path
        self.target_path = path.with_name(path.stem + ".target.json")
        self.rows: list[dict[str, Any]] = []
        self._mode = "w" if force else "x"
        self._pending = ""
        if not path.parent.is_dir():
            raise ValueError(f"there is no folder {path.parent}")
        if resume and path.exists():
            self._read()
        for each in (path, self.target_path):
            if each.exists() and not force and self._mode != "a":
                raise ValueError(
                    f"{each} exists; give --resume to add to the rows, --force to replace them, "
                    "or another --output"
                )

    def _read(self) -> None:
        text = self.path.read_text(encoding="utf-8-sig")
        for number, line in enumerate(text.splitlines(), 1):
            if line.strip() and not line.lstrip().startswith(("#", "//")):
                try:
                    row = json.loads(line)
                    self.rows.append({k: row[k] for k in ("vertex", "fields", "target", "note")})
                except (ValueError, TypeError, KeyError):
                    problem = f"line {number} of {self.path} is not a row of this program's"
                    raise ValueError(problem) from None
        self._mode = "a"
        self._pending = "\n" if text and not text.endswith("\n") else ""

    def add(self, row: dict[str, Any], is_target_new: bool) -> None:
        if is_target_new and not self.rows:
            with self.target_path.open("w" if self._mode == "w" else "x") as file:
                file.write(json.dumps({"version": 1, **row["target"]}, indent=2) + "\n")
        with self.path.open(self._mode, encoding="utf-8") as file:
            file.write(self._pending + json.dumps(row) + "\n")
        self._mode, self._pending = "a", ""
        self.rows.append(row)


class _Run:
    def __init__(self, options: argparse.Namespace, output: _Output, device: Device) -> None:
        self._options, self._output, self._device = options, output, device
        self._types: Sequence[str] = options.types or device.types
        self._start = time.monotonic()
        self._note = f"{device.name}; {device.software}"
        self._is_target_new = False
        self.failures: Counter[str] = Counter()

    def _time(self, kernel: Kernel) -> float | None:
        try:
            return self._device.seconds(kernel)
        except (RuntimeError, MemoryError) as error:
            cause = str(error).partition("\n")[0].partition(". ")[0] or "out of memory"
            self.failures[f"{kernel.vertex}: {cause}"] += 1
        # Only now has the traceback let go of the kernel's tensors.
        self._device.recover()
        return None

    def _target(self) -> str | dict[str, Any]:
        """What each row says, so that `vcost calibrate` needs no --target."""
        device, given = self._device, self._options.target
        if self._output.rows:
            first = self._output.rows[0]
            if str(first["note"]).partition(";")[0] != device.name:
                raise ValueError(f"{self._output.path} is of another device: {first['note']}")
            if given:
                raise ValueError("--resume keeps the target of the rows, so it takes no --target")
            earlier: str | dict[str, Any] = first["target"]
            return earlier
        if given:
            return given if given.isidentifier() else dict(Target(given))
        if card := _native.builtin_card(device.name, device.cores, device.memory_bytes):
            return card
        _say(f"{device.name} is no built-in card, so its peak rates are measured first")
        self._is_target_new = True
        return starting_target(device, self._types, self._time)

    def measure(self) -> None:
        options, device = self._options, self._device
        written = self._target()
        target = Target(written)
        if target["kind"] != "gpu":
            raise ValueError(f"--target must be a GPU, and {target['name']} is not")

        def suits(kernel: Kernel) -> bool:
            try:
                seconds = estimate(kernel.vertex, kernel.fields, target=target).seconds
            except Error:  # The target lacks the type.
                return False
            return seconds <= _LONGEST_SECONDS and kernel.bytes <= device.most_bytes

        kinds = [kind for kind in options.kinds if kind != "rmsnorm" or device.fuses_rms_norm]
        planned = itertools.islice(plan(self._types, kinds, options.seed, suits), options.kernels)
        timed = {key_of(row["vertex"], row["fields"]) for row in self._output.rows}
        kernels = [kernel for kernel in planned if kernel.key not in timed]
        _say(f"Timing {device.name} as {target['name']}, for at most {options.seconds:g} s")
        progress = _Progress(len(kernels), options.seconds, self._start)
        for done, kernel in enumerate(kernels):
            if time.monotonic() - self._start > options.seconds:
                _say(f"The time is spent; --resume would time the other {len(kernels) - done}")
                break
            if seconds := self._time(kernel):
                row = {"vertex": kernel.vertex, "fields": kernel.fields}
                rest = {"expect": {"seconds": seconds}, "target": written, "note": self._note}
                self._output.add(row | rest, self._is_target_new)
            progress.show(done + 1)


def _device(options: argparse.Namespace) -> Device:
    try:
        from ._measure_device import Device
    except ImportError as error:
        raise ValueError(f"it needs PyTorch 2.5 or later: {error}") from None
    return Device(options.device, options.seed)


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs the command, and returns its exit status."""
    options = _parser().parse_args(arguments)
    output, run, status = None, None, 0
    try:
        output = _Output(options.output, options.resume, options.force)
        run = _Run(options, output, _device(options))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", EstimateWarning)
            run.measure()
        if not output.rows:
            raise ValueError("no kernel was timed")
    except KeyboardInterrupt:
        _say("Interrupted; --resume goes on from here")
        status = _INTERRUPTED
    except (Error, OSError, RuntimeError, ValueError) as error:
        _say(f"vcost.measure: error: {error}")
        status = 1
    for cause, count in run.failures.most_common() if run else []:
        _say(f"vcost.measure: warning: skipped {count} of {cause}")
    if output and output.rows:
        if sys.stderr.isatty():
            print(file=sys.stderr)
        print(f"{output.path} has {len(output.rows)} measurements. Fit a target to them with:")
        print(f"  vcost calibrate {shlex.quote(str(output.path))} -o mine.json")
    return status


if __name__ == "__main__":
    sys.exit(main())
