"""Matmuls, convolutions and attention, and their gradients."""

import math
from collections.abc import Sequence
from typing import Any

import torch

from .._native import Value
from ._call import Call, rule
from ._tensors import Tensor, type_of


def _multiplies(a: Value) -> str | None:
    uses_tf32 = a.type == "f32" and torch.backends.cuda.matmul.fp32_precision == "tf32"
    return "tf32" if uses_tf32 else None


def _matmul(c: Call, a: Value, b: Value, transposed: bool = False) -> Value:
    if c.out[0].is_complex():
        return _complex_matmul(c, a, b)
    to, multiplies = type_of(c.out[0]), _multiplies(a)
    return c.g.apply("matmul", a, b, to=to, multiplies=multiplies, transposed=transposed or None)


def _complex_matmul(c: Call, a: Value, b: Value) -> Value:
    """Four real products in one, where each number of the smaller operand is a block of 2 by 2."""
    type = "f32" if c.out[0].dtype == torch.complex64 else "f16"
    *batch, m, k = a.shape if a.shape[1:] else (1, *a.shape)
    n = b.shape[-1] if b.shape[1:] else 1
    if m > n:
        a, b, m, n = b, a, n, m
    a, b = _unpacked(c, a, type, *batch, 2 * m, 2 * k), _unpacked(c, b, type, *batch, 2 * k, n)
    value = c.g.apply("matmul", a, b, multiplies=_multiplies(a))
    return _unpacked(c, value, type_of(c.out[0]), *c.out[0].shape)


@rule("mm bmm mv dot vdot _int_mm _scaled_mm _scaled_mm_v2")
def _product(c: Call, a: Tensor, b: Tensor, *_: Any, **__: Any) -> Value:
    if a.dtype == torch.float4_e2m1fn_x2:
        m, k, n = a.shape[0], 2 * a.shape[1], b.shape[1]
        return _matmul(c, _unpacked(c, c.first(a), "f4", m, k), _unpacked(c, c(b), "f4", k, n))
    transposed = a.dim() > 1 and a.stride(-2) == 1 and a.stride(-1) != 1
    return _matmul(c, c.first(a), c(b), transposed)


def _unpacked(c: Call, value: Value, type: str, *shape: int) -> Value:
    return c.g.apply("bitcast", value, shape=shape, to=type)


@rule("_weight_int8pack_mm _weight_int4pack_mm _weight_int4pack_mm_for_cpu")
def _narrow_weights(c: Call, x: Tensor, weights: Tensor, *_: Any) -> Value:
    type = "s8" if "int8" in c.name else "s4"
    return _matmul(c, c.first(x), _unpacked(c, c(weights), type, x.shape[1], c.out[0].shape[1]))


@rule("addmm baddbmm addmv _addmm_activation")
def _with_addend(c: Call, addend: Tensor, a: Tensor, b: Tensor, *_: Any, **options: Any) -> Value:
    value = _product(c, a, b)
    if options.get("beta", 1) != 0:
        value = c.g.map("add", value, c(addend))
    if c.name == "_addmm_activation":
        value = c.g.map("gelu_tanh" if options.get("use_gelu") else "relu", value)
    return value


@rule("addbmm")
def _summed_batch(c: Call, addend: Tensor, a: Tensor, b: Tensor, **_: Any) -> Value:
    depth = a.shape[0] * a.shape[2]
    product = _matmul(c, c.first(a, a.shape[1], depth), c(b, depth, b.shape[2]))
    return c.g.map("add", product, c(addend))


@rule("_grouped_mm _scaled_grouped_mm")
def _grouped(c: Call, a: Tensor, b: Tensor, *_: Any, **__: Any) -> Value:
    """Only running would tell the groups' sizes, so rows are taken to choose at random."""
    if a.dim() == 2 and b.dim() == 3:
        routes = c.g.apply("empty", shape=[a.shape[0], 1], to="s8")
        rows = c.first(a)
        return c.g.apply("expert_matmul", rows, c(b), routes, multiplies=_multiplies(rows))
    # The groups share out what is summed, as for the weights' gradient, or else the columns.
    if a.dim() == 2:
        (m, k), n = a.shape, b.shape[1]
        groups = math.gcd(c.out[0].shape[0], k)
        value = _matmul(c, c.first(a, groups, m, k // groups), c(b, groups, k // groups, n))
        return value if groups == c.out[0].shape[0] else c.written(c.out[0], value)
    if b.dim() == 2:
        (k, n), groups = b.shape, math.gcd(a.shape[0], b.shape[1])
        return _matmul(c, c.first(a, groups, a.shape[1], k), c(b, groups, k, n // groups))
    return _product(c, a, b)


def along(values: Sequence[int] | int, rank: int) -> list[int]:
    """One number may stand for all dimensions."""
    listed = [values] if isinstance(values, int) else list(values)
    return listed * rank if len(listed) == 1 else listed


def _convolving(x: Tensor, weights: Tensor, stride: Any, dilation: Any) -> dict[str, Any]:
    rank = x.dim() - 2
    is_last = any(t.stride(1) == 1 and not t.is_contiguous() for t in (x, weights))
    is_exact = x.dtype == torch.float32 and torch.backends.cudnn.conv.fp32_precision != "tf32"
    return {
        "stride": along(stride, rank),
        "dilation": along(dilation, rank),
        "channelsLast": 1 if is_last else None,
        "multiplies": "f32" if is_exact else None,
    }


def _forward(c: Call, x: Value, weights: Value, padding: Any, options: dict[str, Any]) -> Value:
    padding = along(padding, len(x.shape) - 2)
    return c.g.apply("conv", x, weights, paddingLower=padding, paddingUpper=padding, **options)


@rule("convolution _convolution")
def _convolution(c: Call, x: Tensor, weights: Tensor, bias: Tensor | None, *more: Any) -> Value:
    stride, padding, dilation, is_transposed = more[:4]
    options, shape = _convolving(x, weights, stride, dilation), list(c.out[0].shape)
    if is_transposed:
        value = c.g.apply("conv_transpose", c.first(x), c(weights), shape=shape, **options)
    else:
        value = _forward(c, c.first(x), c(weights), padding, options)
    if bias is None:
        return value
    return c.g.map("add", value, c(bias, shape[1], *[1] * (x.dim() - 2)))


@rule("convolution_backward")
def _convolution_backward(
    c: Call, gradient: Tensor, x: Tensor, weights: Tensor, *more: Any
) -> list[Value | None]:
    _, stride, padding, dilation, is_transposed, _, _, wanted = more
    options, dy = _convolving(x, weights, stride, dilation), c.first(gradient)
    values: list[Value | None] = [None] * 3
    if wanted[0] and is_transposed:
        values[0] = _forward(c, dy, c(weights), padding, options)
    elif wanted[0]:
        values[0] = c.g.apply("conv_transpose", dy, c(weights), shape=list(x.shape), **options)
    if wanted[1]:
        images = (dy, c(x)) if is_transposed else (c(x), dy)
        values[1] = c.g.apply("conv_filter_gradient", *images, shape=list(weights.shape), **options)
    if wanted[2]:
        values[2] = c.g.reduce("sum", dy, [0, *range(2, x.dim())])
    return values


def _named(c: Call, args: Sequence[Any], options: dict[str, Any]) -> dict[str, Any]:
    names = (argument.name for argument in c.op._schema.arguments)
    return {**dict(zip(names, args, strict=False)), **options}


def _attended(c: Call, named: dict[str, Any]) -> tuple[list[Value | None], dict[str, Any]]:
    bias = named.get("attn_bias", named.get("attn_mask"))
    operands = [c.first(named["query"]), c(named["key"]), c(named["value"]), c.optional(bias)]
    return operands, {"causal": 1 if named.get("is_causal") else None}


_ATTENTION = [
    f"_scaled_dot_product_{name}"
    for name in ("flash_attention", "efficient_attention", "cudnn_attention")
] + ["_scaled_dot_product_flash_attention_for_cpu"]


@rule(" ".join(_ATTENTION))
def _attention(c: Call, *args: Any, **options: Any) -> Value:
    operands, mask = _attended(c, _named(c, args, options))
    return c.g.apply("attention", *operands, **mask)


@rule(" ".join(f"{name}_backward" for name in _ATTENTION))
def _attention_backward(c: Call, *args: Any, **options: Any) -> list[Value]:
    named = _named(c, args, options)
    operands, mask = _attended(c, named)
    values = c.g.apply_for_all("attention_gradient", c(args[0]), *operands, **mask)
    if len(c.out) > 3 and c.out[3] is not None:  # The bias has a gradient too.
        values.append(c.written(c.out[3], c(named["out"])))
    return values
