"""Graphs that a program builds, to cost them or to store them."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from ._builder import Attribute, Builder, Shape, stored
from ._error import Error
from ._native import Draft, Value
from ._registry import Registry, default_registry
from ._target import Path


class Graph(Builder):
    """A network for `model`. `mesh` gives the devices along each axis: {"tensor": 4}.

    It can apply the operators that `registry` has when the graph is made. With the name of a
    built-in `runtime`, that one costs it by default, and on h100.
    """

    def __init__(
        self,
        mesh: Mapping[str, int] | None = None,
        *,
        registry: Registry = default_registry,
        runtime: str = "",
    ) -> None:
        super().__init__(Draft(registry._native, {} if mesh is None else mesh, runtime))
        self._registry = registry  # It keeps the rules that are Python functions alive.

    @classmethod
    def load(cls, path: Path, *, registry: Registry = default_registry) -> Graph:
        """Reads a stored graph, to which more can be added."""
        graph = cls(registry=registry)
        graph._native = Draft.load(registry._native, os.fsencode(path))
        return graph

    @classmethod
    def from_hlo(cls, text: str, *, registry: Registry = default_registry) -> Graph:
        """Reads the text of one of XLA's modules, before optimisation or after."""
        graph = cls(registry=registry)
        graph._native = Draft.from_hlo(registry._native, text)
        return graph

    def save(self, path: Path) -> None:
        """Writes the stored form, which `vcost model` also takes."""
        self._native.save(os.fsencode(path))

    def text(self, *, names: bool = False) -> str:
        """A line for each operation, with its name if asked."""
        return self._native.text(bool(names))

    def __str__(self) -> str:
        return self.text()

    def input(self, shape: Shape, type: str) -> Value:
        return self._native.input(shape, type)

    def state(self, shape: Shape, type: str) -> Value:
        """A tensor that stays from one run to the next, as a KV cache does."""
        return self._native.state(shape, type)

    def output(self, *values: Value) -> None:
        self._native.output(values)

    def _apply_unknown(
        self,
        op: str,
        operands: list[Value],
        results: Sequence[tuple[Shape, str]],
        attributes: Mapping[str, Attribute],
    ) -> list[Value]:
        """An operation with stated results, which is unmodelled unless a module has its rules."""
        return self._native.apply_unknown(op, operands, results, stored(attributes))

    def named(self, name: str) -> Graph:
        """Names the next operation, input, layer or loop: `g.named("up").matmul(x, w)`."""
        self._native.named(name)
        return self

    @contextmanager
    def module(self, name: str) -> Iterator[None]:
        """Puts "`name`/" before the names of the block's operations."""
        self._native.begin_module(name)
        with self._ending():
            yield

    @contextmanager
    def kernel(self) -> Iterator[None]:
        """The block's operations run as exactly one kernel, whatever the runtime would fuse."""
        self._native.begin_kernel()
        with self._ending():
            yield

    @contextmanager
    def layer(self, op: str) -> Iterator[None]:
        """The block's operations are one layer of a report, whose operator is `op`."""
        self._native.begin_layer(op)
        with self._ending():
            yield

    @contextmanager
    def loop(self, count: int, *carried: Value, first: int = 0) -> Iterator[list[Value]]:
        """The block's operations run `count` times.

        It gives a list of the carried values as an iteration sees them, in which the block puts
        their next values. A report numbers the iterations of a named loop from `first`.
        """
        with self._ending(self._native.begin_loop(count, carried, first)) as following:
            yield following

    @contextmanager
    def _ending(self, carried: Sequence[Value] = ()) -> Iterator[list[Value]]:
        """Ends what has just begun, also if the block fails, so that the graph stays usable."""
        following = list(carried)
        try:
            yield following
            self._native.end(following)
        except BaseException:
            with suppress(Error):
                self._native.end(carried)
            raise
