"""Python functions as the rules of an operator."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from . import work
from ._builder import Builder
from ._error import Error, to_native
from ._native import Draft, Value


@dataclass(frozen=True)
class Tensor:
    """A shape, and a type such as "f16". `values` are the elements of a small constant."""

    shape: tuple[int, ...]
    type: str = "f32"
    constant: bool = False
    values: Sequence[float] | None = None

    @property
    def elements(self) -> int:
        return math.prod(self.shape)


@dataclass(frozen=True)
class Node:
    """A node of a network. A tensor that is left out, or whose shape is not known, is None."""

    name: str
    op: str
    opset: int
    attributes: Mapping[str, Any]
    inputs: Sequence[Tensor | None]
    outputs: Sequence[Tensor | None]

    def input(self, index: int = 0) -> Tensor:
        """An input that must be there."""
        return _present(self.inputs, index, "input")

    def output(self, index: int = 0) -> Tensor:
        """An output that must be there. A shape rule sees none."""
        return _present(self.outputs, index, "output")


@dataclass(frozen=True)
class Indices:
    """A letter for each dimension of each tensor, as in an einsum: Indices(["mk", "kn"], ["mn"]).

    Dimensions with one letter are split over devices together, and one with a dot never is.
    `preferred` is the letter that tensor parallelism splits where no input comes split.
    """

    inputs: Sequence[str]
    outputs: Sequence[str]
    preferred: str | None = None


ShapeRule = Callable[[Node], Sequence[Tensor]]
Lowering = Callable[[Node], Sequence[work.Step]]
# It takes the node, a Builder, and then a Value or None for each input.
Decomposition = Callable[..., Value | Sequence[Value]]
# The same, with the gradient of the result before the inputs. It gives a Value or None for each.
Gradient = Callable[..., Value | Sequence[Value | None]]
ShardRule = Callable[[Node], Indices]


def _present(tensors: Sequence[Tensor | None], index: int, side: str) -> Tensor:
    if index < len(tensors) and (tensor := tensors[index]):
        return tensor
    raise Error("bad-input", f"{side} {index} is missing")


def _tensors(given: Sequence[tuple[Any, ...] | None]) -> list[Tensor | None]:
    return [Tensor(*members) if members else None for members in given]


def _described(given: object, kind: type) -> list[dict[str, object]]:
    """Tensors or steps as plain data, each with the name of its class."""
    if not isinstance(given, list | tuple) or not all(isinstance(each, kind) for each in given):
        raise Error("estimator-failed", f"it gave {given!r}, not a list of {kind.__name__}s")
    described: list[dict[str, object]] = [
        {**vars(each), "class": type(each).__name__} for each in given
    ]
    for each in described:
        if "body" in each:
            each["body"] = _described(each["body"], kind)
    return described


def _indices(given: object) -> dict[str, object]:
    if not isinstance(given, Indices):
        raise Error("estimator-failed", f"it gave {given!r}, not Indices")
    return vars(given)


def _decomposed(rule: Decomposition, node: Node, draft: Draft, operands: list[Value]) -> object:
    given = rule(node, Builder(draft), *operands)
    return given if isinstance(given, list | tuple) else [given]


# By the keyword of `add_operator`: how to call such a rule, for what the library reads.
_ASKERS: dict[str, Callable[..., object]] = {
    "shapes": lambda rule, node: _described(rule(node), Tensor),
    "lowering": lambda rule, node: _described(rule(node), work.Step),
    "decompose": _decomposed,
    "gradient": _decomposed,
    "shard": lambda rule, node: _indices(rule(node)),
}


@dataclass(frozen=True)
class NodeCallback:
    """What the library calls for one rule. It returns a failure instead of raising it."""

    keyword: str
    rule: object

    def __call__(
        self, name: str, op: str, opset: int, attributes: Any, inputs: Any, outputs: Any, *more: Any
    ) -> object:
        try:
            node = Node(name, op, opset, attributes, _tensors(inputs), _tensors(outputs))
            return _ASKERS[self.keyword](self.rule, node, *more)
        except BaseException as raised:
            return to_native(raised, "it")
