"""A Python function as an estimator."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any

from . import _native
from ._error import Error, to_native
from ._result import Estimate, Fidelity, RunsOn
from ._target import Target, wrap_target
from ._vertex import Vertex

Function = Callable[[Vertex, Target], int | Estimate]


def _count(what: str, value: Any) -> int:
    is_number = type(value) is int or (isinstance(value, Real) and not isinstance(value, bool))
    if is_number and 0 <= value < 2**64 and value == int(value):
        return int(value)
    raise Error(
        "overflow" if is_number and (value < 0 or value >= 2**64) else "estimator-failed",
        f"its estimator gave {value!r} for the {what}, "
        "but that must be a whole number from 0 to 2^64 - 1",
    )


class Callback:
    """What the library calls. It returns a failure instead of raising it."""

    def __init__(self, function: Function, module: str) -> None:
        self.function = function
        self.module = module
        # The last target, whose keys are parsed once. While it is held, no other has its identity.
        self._last: tuple[int, Target] | None = None

    def __call__(self, vertex: _native.Vertex, target_identity: int) -> object:
        try:
            last = self._last
            if last is None or last[0] != target_identity:
                last = self._last = (target_identity, wrap_target(vertex.target()))
            given = self.function(Vertex(vertex), last[1])
            if not isinstance(given, Estimate):
                return _count("cycles", given), 0, None, None, None, None, None
            cycles, flops = _count("cycles", given.cycles), _count("flops", given.flops)
            stated = {"launch": given.launch, "compute": given.compute, "memory": given.memory}
            parts = [None if n is None else _count(part, n) for part, n in stated.items()]
            return cycles, flops, given.runs_on, given.fidelity, *parts
        except BaseException as raised:
            return to_native(raised, f"the estimator of module '{self.module}'")


@dataclass(frozen=True)
class Declaration:
    """What the library reads to register a callback."""

    vertices: tuple[str, ...]
    module: str
    override: bool
    runs_on: RunsOn | None
    fidelity: Fidelity
    tunables: _native.TunableSet | None
    callback: object  # A weak proxy of a Callback.
