"""Reductions, normalisations, poolings and sorts, and their gradients."""

import math
from collections.abc import Sequence
from typing import Any

import torch

from .._native import Value
from ._call import RULES, Call, Rule, rule
from ._products import along
from ._tensors import Tensor, tensors_in


def _reduction(function: str, place_of_dims: int = 0) -> Rule:
    def apply(c: Call, x: Tensor, *more: Any, **options: Any) -> Any:
        dims = more[place_of_dims] if len(more) > place_of_dims else options.get("dim")
        if isinstance(dims, torch.Tensor):  # max(a, b)
            return RULES[f"{function}imum"](c, x, dims)
        if isinstance(dims, bool) or dims is None or dims == []:
            dims = list(range(x.dim()))
        return (
            c.g.reduce(function, c.first(x), along(dims, 1))
            if x.dim()
            else c.written(c.out[0], c(x))
        )

    return apply


rule("sum nansum count_nonzero")(_reduction("sum"))
rule("mean")(_reduction("mean"))
rule("prod")(_reduction("product"))
rule("max amax aminmax any")(_reduction("max"))
rule("min amin all")(_reduction("min"))
rule("argmax")(_reduction("argmax"))
rule("argmin")(_reduction("argmin"))
rule("var var_mean std std_mean")(_reduction("sum_of_squares"))
rule("linalg_vector_norm norm")(_reduction("sum_of_squares", 1))


@rule("histc")
def _histogram(c: Call, x: Tensor, *_: Any, **__: Any) -> Value:
    return c.written(c.out[0], c.g.reduce("sum", c.first(x, x.numel()), [0]))


@rule("linalg_solve_triangular")
def _substitution(c: Call, a: Tensor, b: Tensor, *_: Any, **__: Any) -> Value:
    """Each result sums over half a row on average, and not on the matrix units."""
    terms = c.g.map("multiply", c.first(b, c.out[0].numel(), 1), c(a, 1, max(1, a.shape[-1] // 2)))
    return c.g.reduce("sum", terms, [1])


@rule("topk kthvalue multinomial")
def _top(c: Call, x: Tensor, *_: Any, **__: Any) -> list[Value]:
    best = c.g.reduce("max", c.first(x, *(x.shape or [1])), [-1])
    return [c.written(result, best) for result in c.out]


@rule("sort")
def _sort(c: Call, x: Tensor, dim: int = -1, *_: Any, **__: Any) -> list[Value]:
    """A row that a block of threads cannot hold takes a pass for each byte of its keys."""
    longest_in_block = 4096
    values = [c.first(x)]
    for done in range(x.element_size() if x.dim() and x.shape[dim] > longest_in_block else 1):
        if done:
            c.next_kernel()
        values = [c.written(result, *values) for result in c.out]
    return values


@rule("_softmax _log_softmax _safe_softmax")
def _softmax(c: Call, x: Tensor, dim: int, *_: Any, **__: Any) -> Value:
    return c.g.softmax(c.first(x, *(x.shape or [1])), dim)


@rule("_softmax_backward_data _log_softmax_backward_data")
def _softmax_backward(c: Call, gradient: Tensor, y: Tensor, dim: int, *_: Any) -> Value:
    return c.g.softmax(c.g.map("multiply", c.first(gradient, *(y.shape or [1])), c(y)), dim)


@rule("native_layer_norm _fused_rms_norm")
def _layer_norm(c: Call, x: Tensor, shape: Sequence[int], *more: Any) -> Value:
    kind, axes = "rms_norm" if "rms" in c.name else "layer_norm", list(range(-len(shape), 0))
    return c.g.apply(kind, c.first(x), *map(c.optional, more[:-1]), axes=axes)


def _norm_backward(
    c: Call, gradient: Tensor, x: Tensor, axes: list[int], summed: list[int]
) -> list[Value | None]:
    """One kernel goes along the rows, and another sums the parameters' gradients."""
    values: list[Value | None] = [None, None]
    if c.out[0] is not None:
        values[0] = c.g.apply("layer_norm", c.g.map("multiply", c.first(gradient), c(x)), axes=axes)
    if any(result is not None for result in c.out[1:]):
        c.next_kernel()
        both = c.g.map("multiply", c.first(gradient), c(x))
        values[1] = c.g.reduce("sum", both, summed) if summed else both
    return values


@rule("native_layer_norm_backward _fused_rms_norm_backward")
def _layer_norm_backward(c: Call, gradient: Tensor, x: Tensor, shape: Any, *_: Any) -> Any:
    outer = x.dim() - len(shape)
    return _norm_backward(c, gradient, x, list(range(outer, x.dim())), list(range(outer)))


@rule("native_group_norm")
def _group_norm(c: Call, x: Tensor, *more: Any) -> Value:
    rows = c.first(x, x.shape[0] * more[-2], x.numel() // (x.shape[0] * more[-2]))
    return _affine(c, c.fitted(c.g.layer_norm(rows), x), more)


@rule("native_group_norm_backward")
def _group_norm_backward(c: Call, gradient: Tensor, x: Tensor, *_: Any) -> Any:
    return _norm_backward(c, gradient, x, list(range(1, x.dim())), [0, *range(2, x.dim())])


def _affine(c: Call, value: Value, parameters: Sequence[Any]) -> Value:
    for parameter in tensors_in(parameters):
        value = c.g.map("add", value, c(parameter, value.shape[1], *[1] * (len(value.shape) - 2)))
    return value


def _in_two_passes(c: Call, *tensors: Tensor) -> Value:
    """One kernel gathers each channel's statistics, and another applies them."""

    def joined() -> Value:
        first = c.first(tensors[0])
        return c.g.map("multiply", first, c(tensors[1])) if tensors[1:] else first

    statistics = c.g.reduce("sum_of_squares", joined(), [0, *range(2, tensors[0].dim())])
    c.next_kernel()
    return c.g.map("multiply", c.g.map("subtract", joined(), statistics), statistics)


@rule(
    "native_batch_norm _native_batch_norm_legit _native_batch_norm_legit_functional "
    "_native_batch_norm_legit_no_training cudnn_batch_norm miopen_batch_norm "
    "_batch_norm_with_update _batch_norm_with_update_functional _batch_norm_no_update"
)
def _batch_norm(c: Call, x: Tensor, *more: Any, **_: Any) -> Value:
    if "with_update" in c.name or any(flag is True for flag in more):
        return _affine(c, _in_two_passes(c, x), more)
    return c.g.apply("batch_norm", c.first(x), *map(c, tensors_in(more)))


@rule(
    "native_batch_norm_backward cudnn_batch_norm_backward miopen_batch_norm_backward "
    "batch_norm_backward"
)
def _batch_norm_backward(c: Call, a: Tensor, b: Tensor, *_: Any) -> Value:
    return _in_two_passes(c, a, b)


def _pooled(c: Call, x: Tensor, kernel: list[int], stride: list[int]) -> list[Value]:
    """The padding is whatever gives the result its shape."""
    rank = len(kernel)
    field, places = x.shape[-rank:], c.out[0].shape[-rank:]
    reach = [(p - 1) * s + k for p, s, k in zip(places, stride, kernel, strict=True)]
    padding = [max(0, r - size) for r, size in zip(reach, field, strict=True)]
    image = c.first(x, *[1] * (rank + 2 - x.dim()), *x.shape)
    function = "max" if "max" in c.name else "mean"
    value = c.g.pool(
        function, image, kernel, stride=stride, padding=[0] * rank, padding_upper=padding
    )
    return [value, *(c.written(indices, value) for indices in c.out[1:])]


@rule("max_pool2d_with_indices max_pool3d_with_indices avg_pool2d avg_pool3d")
def _pool(c: Call, x: Tensor, kernel: Any, stride: Any = (), *_: Any, **__: Any) -> list[Value]:
    rank = 3 if "3d" in c.name else 2
    return _pooled(c, x, along(kernel, rank), along(stride or kernel, rank))


@rule("_adaptive_avg_pool2d _adaptive_avg_pool3d adaptive_max_pool2d adaptive_max_pool3d")
def _adaptive_pool(c: Call, x: Tensor, *_: Any) -> list[Value]:
    rank = 3 if "3d" in c.name else 2
    sizes = zip(x.shape[-rank:], c.out[0].shape[-rank:], strict=True)
    kernel = [math.ceil(size / max(1, places)) for size, places in sizes]
    return _pooled(c, x, kernel, kernel)
