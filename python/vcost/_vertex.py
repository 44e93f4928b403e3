"""The vertex under estimation."""

from __future__ import annotations

import builtins
from typing import NoReturn

from . import _native
from ._result import Estimate
from ._target import Target, native_target


def _argument(text: str) -> bool | int | str:
    if text in ("true", "false"):
        return text == "true"
    return int(text) if text.removeprefix("-").isdecimal() else text


class Vertex:
    """A vertex as its estimator sees it, during that call only.

    Reading a field that is missing or of another shape raises a "bad-field" Error.
    """

    def __init__(self, native: _native.Vertex) -> None:
        self._native = native

    @property
    def name(self) -> str:
        return self._native.name()

    @property
    def arguments(self) -> tuple[bool | int | str, ...]:
        """The template arguments. Types and enumerators are text, as the name spells them."""
        return tuple(map(_argument, self._native.arguments()))

    def has(self, field: str) -> bool:
        return self._native.has(field)

    def number(self, field: str) -> int:
        """A scalar's value or an edge's size."""
        return self._native.number(field)

    def signed_number(self, field: str) -> int:
        return self._native.signed_number(field)

    def real(self, field: str) -> float:
        return self._native.real(field)

    def boolean(self, field: str) -> bool:
        return self._native.boolean(field)

    def list(self, field: str) -> builtins.list[int]:
        return self._native.list(field)

    def rows(self, field: str) -> builtins.list[builtins.list[int]]:
        return self._native.rows(field)

    def layout(self, field: str, level: int = 0) -> str:
        """The pointer layout at a level of nesting; "OnePtr" by default."""
        return self._native.layout(field, level)

    def tuned(self, number: str) -> float:
        """One of the estimator's tunables: its value on the target, or else its prior."""
        return self._native.tuned(number)

    def reject(self, field: str, problem: str) -> NoReturn:
        """Raises a "bad-field" Error, which reads "field 'name' " followed by `problem`."""
        self._native.reject(field, problem)

    def infeasible(self, field: str, problem: str) -> Estimate:
        """Says that the query is well formed, but that this machine cannot run it.

        Return the result. A call on arrays, or a sweep, marks the candidate and goes on; any other
        raises a "does-not-fit" Error with `problem` as its message.
        """
        self._native.infeasible(field, problem)
        return Estimate(0)

    def replaced(self, target: Target) -> Estimate:
        """In an override: what the estimator it replaces gives for this vertex."""
        return Estimate(*self._native.replaced(native_target(target)))
