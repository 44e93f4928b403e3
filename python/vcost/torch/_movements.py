"""Operators that select, repeat or reorder elements."""

import math
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial, reduce
from typing import Any

import torch

from .._native import Value
from ._call import Call, rule
from ._known import is_mask
from ._tensors import Tensor, fills_storage, tensors_in, type_of

_RESAMPLINGS = [
    f"{way}{rank}d"
    for rank in (1, 2, 3)
    for way in ("upsample_nearest", "_upsample_nearest_exact", "reflection_pad", "replication_pad")
] + ["upsample_linear1d", "upsample_bilinear2d", "upsample_bicubic2d", "upsample_trilinear3d"]
_RESAMPLINGS += ["_upsample_bilinear2d_aa", "_upsample_bicubic2d_aa"]


@rule(" ".join(_RESAMPLINGS))
@rule(
    "flip rev roll repeat repeat_interleave tril triu im2col col2im pixel_shuffle pixel_unshuffle "
    "channel_shuffle slice_scatter select_scatter diagonal_scatter as_strided_scatter "
    "grid_sampler_2d grid_sampler_3d grid_sampler_2d_backward grid_sampler_3d_backward cumsum "
    "cumprod cummax cummin logcumsumexp searchsorted bucketize max_unpool2d complex polar nonzero "
    "masked_select masked_scatter _weight_norm_interface_backward"
)
def _one_pass(c: Call, *args: Any, **_: Any) -> list[Value]:
    sources = [c.first(tensor) for tensor in tensors_in(args)]
    return [c.written(result, *sources) for result in c.out if result is not None]


@rule(" ".join(f"{name}_backward" for name in _RESAMPLINGS))
@rule(
    "slice_backward select_backward diagonal_backward unfold_backward nll_loss_backward "
    "nll_loss2d_backward avg_pool2d_backward avg_pool3d_backward _adaptive_avg_pool2d_backward "
    "_adaptive_avg_pool3d_backward max_pool2d_with_indices_backward "
    "max_pool3d_with_indices_backward adaptive_max_pool2d_backward adaptive_max_pool3d_backward"
)
def _spread_gradient(c: Call, gradient: Tensor, *more: Any, **_: Any) -> Value:
    """Of the forward pass's tensors it reads only the indices."""
    indices = [c(tensor) for tensor in tensors_in(more) if not tensor.is_floating_point()]
    return c.written(c.out[0], c.first(gradient), *indices)


@rule("constant_pad_nd")
def _pad(c: Call, x: Tensor, *_: Any) -> Value:
    return c.g.apply("pad", c.first(x), shape=list(c.out[0].shape))


@rule("cat stack")
def _concatenate(c: Call, parts: Sequence[Tensor], dim: int = 0) -> Value | None:
    result, values = c.out[0], []
    for part in parts:
        shape = list(result.shape)
        shape[dim] = 1 if c.name == "stack" or not part.numel() else part.shape[dim]
        if part.numel():
            value = c.first(part, *shape)
            values.append(value if part.dtype == result.dtype else c.g.cast(value, type_of(result)))
    if len(values) == 1:
        return c.g.apply("copy", values[0])
    return c.g.concat(values, dim) if values else None


@rule("embedding")
def _embedding(c: Call, table: Tensor, indices: Tensor, *_: Any, **__: Any) -> Value:
    return c.g.gather(c(table), c.first(indices))


@rule("index _unsafe_index index_select gather take")
def _gather(c: Call, table: Tensor, *more: Any, **_: Any) -> Value:
    """Slices of the table, one for each element of the largest tensor of indices."""
    indices = max(tensors_in(more), key=torch.numel)
    picks = math.gcd(c.out[0].numel(), indices.numel())
    each = c.out[0].numel() // picks
    return c.g.gather(c(table, max(1, table.numel() // each), each), c.first(indices, picks))


@rule("_embedding_bag _embedding_bag_forward_only")
def _bags(c: Call, table: Tensor, indices: Tensor, *_: Any, **__: Any) -> Value:
    rows = c.g.gather(c(table), c.first(indices, indices.numel()))
    return c.written(c.out[0], c.g.reduce("sum", rows, [0]))


def _elements_picked(c: Call, x: Tensor, more: Sequence[Any]) -> int:
    """An index may pick a whole row, which a smaller value fills. What a mask picks is unknown."""
    if c.name == "index_fill" and x.dim():
        return int(x.numel() // x.shape[more[0]] * more[1].numel())
    indices = tensors_in(more[:1])
    if "index_put" not in c.name or any(map(is_mask, indices)):
        return 0
    indexed = {dim for dim, index in enumerate(more[0]) if index is not None}
    row = [size for dim, size in enumerate(x.shape) if dim not in indexed]
    return int(math.prod([*torch.broadcast_shapes(*(index.shape for index in indices)), *row]))


@rule(
    "index_put _index_put_impl _unsafe_index_put index_add index_copy index_fill index_reduce "
    "scatter scatter_add scatter_reduce put"
)
def _scatter(c: Call, x: Tensor, *more: Any, **options: Any) -> None:
    """It writes only its part, into a copy unless it is in place."""
    if c.out[0] is not x:
        c.storages.write(c.out[0], c.g.apply("copy", c.first(x)))
    elements = max(_elements_picked(c, x, more), *(tensor.numel() for tensor in tensors_in(more)))
    read = [tensor for tensor in tensors_in(more) if tensor.numel() == elements]
    is_put = "put" in c.name and any(each is True for each in (*more[2:], *options.values()))
    accumulates = is_put or "add" in c.name or "reduce" in c.name or "reduce" in options
    read += [x] if accumulates else []
    widest = type_of(max(read or [x], key=torch.Tensor.element_size))
    with c.g.kernel() if fills_storage(c.out[0]) else nullcontext():  # Or else one is open.
        parts = [c.g.cast(c.first(tensor, elements), widest) for tensor in read]
        parts = parts or [c.g.apply("derived", shape=[elements], to=widest)]
        c.storages.update(c.out[0], reduce(partial(c.g.map, "add"), parts))


@rule("embedding_dense_backward _embedding_bag_backward _embedding_bag_dense_backward")
def _table_gradient(c: Call, gradient: Tensor, *_: Any, **__: Any) -> None:
    c.storages.write(c.out[0], c.written(c.out[0]))
    c.storages.update(c.out[0], c.first(gradient))
