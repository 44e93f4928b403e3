"""One call of an aten operator on its way into a graph, and the table of their rules."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import torch

from .._builder import Operand
from .._graph import Graph
from .._native import Value
from ._storages import Storages, reshaped
from ._tensors import Tensor, type_of

# It takes a Call and the operator's arguments. It gives a value for each result that it writes.
Rule = Callable[..., "Value | Sequence[Value | None] | None"]
_Rule = TypeVar("_Rule", bound=Rule)

# By name, with no namespace and no overload. An in-place form has the rule of the plain one.
RULES: dict[str, Rule] = {}


def rule(names: str) -> Callable[[_Rule], _Rule]:
    def add(function: _Rule) -> _Rule:
        RULES.update(dict.fromkeys(names.split(), function))
        return function

    return add


class Call:
    """`out` has the results, with None for one that is not asked for."""

    __slots__ = ("fuses", "g", "name", "next_kernel", "op", "out", "storages")

    def __init__(self, graph: Graph, storages: Storages, next_kernel: Callable[[], None]) -> None:
        self.g = graph
        self.storages = storages
        self.next_kernel = next_kernel
        self.op: Any = None
        self.name = ""  # As in the table.
        self.out: Sequence[Tensor] = ()
        self.fuses = False  # Whether a copy of an operand joins the operator's kernel.

    def __call__(self, tensor: Tensor, *shape: int) -> Value:
        """Its value, perhaps in another shape. A weight stays known beforehand."""
        value = self._repeated(tensor) if self.fuses and 0 in tensor.stride() else None
        value = self.storages.read(tensor) if value is None else value
        return reshaped(self.g, value, shape) if shape else value

    def _repeated(self, tensor: Tensor) -> Value | None:
        """A broadcast reads up to all of a storage, so a repeated part is copied out first."""
        pairs = zip(tensor.shape, tensor.stride(), strict=True)
        sizes = [size if stride else 1 for size, stride in pairs]
        part = tensor.as_strided(sizes, tensor.stride())
        if part.numel() == tensor.numel() or part.nbytes == part.untyped_storage().nbytes():
            return None
        copy = self.g.apply("copy", self.storages.read(part))
        return self.g.apply("broadcast", copy, shape=list(tensor.shape), view=1)

    def optional(self, tensor: Tensor | None, *shape: int) -> Value | None:
        return None if tensor is None else self(tensor, *shape)

    def first(self, tensor: Tensor, *shape: int) -> Value:
        """The same, for an operand that makes the operator run even if all are weights."""
        value, storage = self(tensor, *shape), self.storages.find(tensor)
        is_fixed = storage is not None and (storage.origin == "weight" or storage.is_scalar)
        return self.g.barrier(value) if is_fixed else value

    def operand(self, given: Any) -> Operand:
        if isinstance(given, torch.Tensor):
            return self(given)
        return float(given.real) if isinstance(given, complex) else given

    def written(self, like: Tensor, *sources: Value) -> Value:
        """A tensor that takes one pass over these, or only its own writing."""
        return self.g.apply("derived", *sources, shape=list(like.shape), to=type_of(like))

    def fitted(self, value: Value, like: Tensor) -> Value:
        """In the type and the shape of a result."""
        if value.type != type_of(like):
            value = self.g.cast(value, type_of(like))
        return reshaped(self.g, value, like.shape)
