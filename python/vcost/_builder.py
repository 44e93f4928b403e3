"""The operations that a graph and a decomposition are built from."""

import math
from collections.abc import Iterable, Mapping, Sequence

from ._native import Draft, Value

# A number stands for a constant scalar.
Operand = Value | float
Shape = Sequence[int]
# One number serves for every dimension of an image.
Spatial = int | Shape | None
Attribute = float | str | Sequence[float] | None


def _stored(attribute: Attribute) -> object:
    """As a stored graph has it, where a flag is a number, 2.0 is not 2, and infinity is text."""
    if isinstance(attribute, bool):
        return int(attribute)
    if isinstance(attribute, float):
        return {"real": attribute if math.isfinite(attribute) else str(attribute)}
    return attribute


def stored(attributes: Mapping[str, Attribute]) -> dict[str, object]:
    return {name: _stored(value) for name, value in attributes.items() if value is not None}


def _along_image(x: Value, size: Spatial) -> Shape | None:
    return [size] * (len(x.shape) - 2) if isinstance(size, int) else size


def _window(
    x: Value, stride: Spatial, lower: Spatial, upper: Spatial, dilation: Spatial
) -> dict[str, Attribute]:
    upper = lower if upper is None else upper
    sizes = {"stride": stride, "paddingLower": lower, "paddingUpper": upper, "dilation": dilation}
    return {name: _along_image(x, size) for name, size in sizes.items()}


class Builder:
    """Adds operations, and infers their results. A bad one is an Error, and adds nothing.

    Shapes are those of one device, types are spelled like "bf16" or "int8", and a negative axis
    counts from the last.
    """

    def __init__(self, native: Draft) -> None:
        self._native = native

    @property
    def mesh(self) -> dict[str, int]:
        """The devices along each axis."""
        return dict(self._native.mesh())

    def apply(self, kind: str, /, *operands: Operand | None, **attributes: Attribute) -> Value:
        """An operation of any kind. None leaves out an optional operand, or an attribute."""
        return self.apply_for_all(kind, *operands, **attributes)[0]

    def apply_for_all(
        self, kind: str, /, *operands: Operand | None, **attributes: Attribute
    ) -> list[Value]:
        """As `apply`, for an operator with several results."""
        return self._native.apply(kind, operands, stored(attributes))

    def weight(self, shape: Shape, type: str) -> Value:
        """A tensor that is known before the graph runs. In a loop, each iteration has its own."""
        return self._native.weight(shape, type)

    def constant(self, value: float, type: str, shape: Shape = ()) -> Value:
        """A scalar, which is part of the code, or else a weight whose elements are all alike."""
        return self._native.constant(value, type, shape)

    def iota(self, shape: Shape, axis: int, type: str = "s32") -> Value:
        """0, 1, 2 and so on along `axis`."""
        return self.apply("iota", shape=shape, axis=axis, to=type)

    def map(self, function: str, *operands: Operand) -> Value:
        """An element-wise function such as "tanh", "add" or "select". It broadcasts as NumPy."""
        return self._native.apply(function, operands, {})[0]

    def cast(self, x: Operand, type: str) -> Value:
        return self.apply("cast", x, to=type)

    def reshape(self, x: Operand, shape: Shape) -> Value:
        return self.apply("reshape", x, shape=shape)

    def transpose(self, x: Value, order: Sequence[int]) -> Value:
        return self.apply("transpose", x, order=order)

    def broadcast(self, x: Operand, shape: Shape) -> Value:
        return self.apply("broadcast", x, shape=shape)

    def slice(self, x: Value, axis: int, start: int, length: int) -> Value:
        return self._native.slice(x, axis, start, length)

    def concat(self, parts: Iterable[Value], axis: int) -> Value:
        return self._native.concat(parts, axis)

    def gather(self, table: Value, indices: Operand, axis: int = 0) -> Value:
        return self.apply("gather", table, indices, axis=axis)

    def append(self, state: Value, fresh: Value, axis: int, length: int) -> Value:
        """Writes `fresh` into a state in place, and gives the `length` positions it then holds."""
        return self.apply("append", state, fresh, axis=axis, length=length)

    def matmul(self, a: Value, b: Value) -> Value:
        """As NumPy's."""
        return self._native.apply("matmul", (a, b), {})[0]

    def conv(
        self,
        x: Value,
        weights: Value,
        *,
        stride: Spatial = None,
        padding: Spatial = None,
        padding_upper: Spatial = None,
        dilation: Spatial = None,
    ) -> Value:
        """[batch, channels, ...] by [out channels, channels of a group, ...].

        `padding` is for both ends of each dimension, unless `padding_upper` is given. One number
        serves for every dimension.
        """
        window = _window(x, stride, padding, padding_upper, dilation)
        return self.apply("conv", x, weights, **window)

    def pool(
        self,
        function: str,
        x: Value,
        kernel: int | Shape,
        *,
        stride: Spatial = None,
        padding: Spatial = None,
        padding_upper: Spatial = None,
        dilation: Spatial = None,
    ) -> Value:
        """The "max" or the "mean" of a window, which slides as that of `conv` does."""
        window = _window(x, stride, padding, padding_upper, dilation)
        return self.apply("pool", x, function=function, kernel=_along_image(x, kernel), **window)

    def reduce(self, function: str, x: Value, axes: Sequence[int]) -> Value:
        """A function such as "sum", "mean", "max" or "argmax". The axes stay, with one element."""
        return self.apply("reduce", x, function=function, axes=axes)

    def softmax(self, x: Value, axis: int = -1) -> Value:
        return self.apply("softmax", x, axes=[axis])

    def layer_norm(self, x: Value, scale: Value | None = None, shift: Value | None = None) -> Value:
        """Along the last axis."""
        return self.apply("layer_norm", x, scale, shift, axes=[-1])

    def rms_norm(self, x: Value, scale: Value | None = None) -> Value:
        """Along the last axis."""
        return self.apply("rms_norm", x, scale, axes=[-1])

    def attention(
        self,
        queries: Value,
        keys: Value,
        values: Value,
        *,
        causal: bool = False,
        window: int | None = None,
        bias: Value | None = None,
    ) -> Value:
        """Each is [batch, heads, positions, size]. A query sees at most `window` keys."""
        mask = {"causal": 1 if causal else None, "window": window}
        return self.apply("attention", queries, keys, values, bias, **mask)

    def collective(self, kind: str, x: Value, axis: str, dimension: int = 0) -> Value:
        """An "all-reduce", "all-gather", "reduce-scatter" or "all-to-all" over an axis of the mesh.

        The second joins `dimension`, and the third splits it.
        """
        return self.apply(kind, x, axis=axis, dimension=dimension or None)

    def shard(self, x: Value, dimension: int, axis: str) -> Value:
        """Asks for `x`, whose shape is whole, to be split along `dimension` over a mesh axis."""
        return self.collective("shard", x, axis, dimension)

    def unshard(self, x: Value, axis: str) -> Value:
        """Asks for every device along the axis to have all of `x`."""
        return self.collective("unshard", x, axis)

    def barrier(self, x: Value) -> Value:
        """`x`, stored: no kernel holds both its producer and a consumer."""
        return self.apply("barrier", x)
