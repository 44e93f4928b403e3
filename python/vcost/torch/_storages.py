"""The graph's value of each tensor. PyTorch shares and overwrites memory, and a graph does not."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from .._graph import Graph
from .._native import Value
from ._tensors import Tensor, fills_storage, memory_order, place_of, storage_of, type_of


@dataclass
class Storage:
    """`whole` is what it now holds, in the shape and the order of `layout`."""

    memory: object  # It is kept, so that no other takes its address.
    layout: Tensor
    # What declares it, if it is read before it is written: "input", "weight", "state" or "empty".
    origin: str = "empty"
    whole: Value | None = None
    views: dict[tuple[object, ...], Value] = field(default_factory=dict)
    is_changed: bool = False
    # Its elements on the host, if they are few and follow from no unknown data.
    known: Tensor | None = None

    @property
    def is_scalar(self) -> bool:
        """Whether it is one number that the host knows, and so is part of the code."""
        return self.known is not None and self.known.numel() == 1


def reshaped(graph: Graph, value: Value, shape: Sequence[int]) -> Value:
    """The same memory in another shape, of any size."""
    own = value.shape
    if own == tuple(shape):
        return value
    kind = "reshape" if math.prod(own) == math.prod(shape) else "bitcast"
    return graph.apply(kind, value, shape=list(shape))


class Storages:
    """A view costs nothing here: it is worked out from its strides when something reads it."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._all: dict[int, Storage] = {}

    def find(self, tensor: Tensor) -> Storage | None:
        return self._all.get(storage_of(tensor))

    def add(self, tensor: Tensor, origin: str = "empty") -> Storage:
        memory = tensor.untyped_storage()
        if fills_storage(tensor):
            layout = _Layout(tensor.shape, tensor.stride(), tensor.dtype)
        else:
            layout = _Layout((memory.nbytes() // tensor.element_size(),), (1,), tensor.dtype)
        storage = self._all[memory._cdata] = Storage(memory, layout, origin)
        return storage

    def read(self, tensor: Tensor) -> Value:
        storage, place = self._all[storage_of(tensor)], place_of(tensor)
        if place not in storage.views:
            storage.views[place] = self._view(storage, tensor)
        return storage.views[place]

    def write(self, tensor: Tensor, value: Value) -> None:
        """`value` has the tensor's shape. A storage that existed is overwritten in place."""
        storage = self.find(tensor) or self.add(tensor)
        if not fills_storage(tensor):
            self.update(tensor, value)
            return
        if storage.whole is not None or storage.origin != "empty":
            old = self._whole(storage)
            if math.prod(old.shape) == tensor.numel():
                value = self._graph.apply("in_place", value, old)
            storage.is_changed = True
        storage.layout = _Layout(tensor.shape, tensor.stride(), tensor.dtype)
        storage.whole, storage.views = value, {place_of(tensor): value}

    def update(self, tensor: Tensor, part: Value) -> None:
        """Writes `part` somewhere into the tensor, whose other elements stay."""
        storage = self.find(tensor) or self.add(tensor)
        old = self._whole(storage)
        if storage.origin == "weight":
            old = self._graph.barrier(old)
        storage.whole, storage.views = self._graph.apply("append", old, part), {}
        storage.is_changed = True

    def changed(self) -> list[Value]:
        """What the run leaves in storages that outlive it."""
        lasting = (s for s in self._all.values() if s.is_changed and s.origin != "empty")
        return [storage.whole for storage in lasting if storage.whole is not None]

    def _whole(self, storage: Storage) -> Value:
        if storage.whole is None:
            shape, type = list(storage.layout.shape), type_of(storage.layout)
            if storage.known is not None and storage.is_scalar:
                storage.whole = self._graph.constant(float(storage.known.real), type)
                storage.whole = reshaped(self._graph, storage.whole, shape)
            elif storage.origin == "empty":
                storage.whole = self._graph.apply("empty", shape=shape, to=type)
            else:
                storage.whole = getattr(self._graph, storage.origin)(shape, type)
        return storage.whole

    def _transposed(self, value: Value, order: list[int]) -> Value:
        is_kept = order == sorted(order)
        return value if is_kept else self._graph.apply("transpose", value, order=order, view=1)

    def _view(self, storage: Storage, tensor: Tensor) -> Value:
        graph, layout, value = self._graph, storage.layout, self._whole(storage)
        shape = tensor.shape
        if place_of(tensor) == place_of(layout):
            return value
        order = memory_order(tensor)
        box = _box(tensor, order, math.prod(layout.shape)) if tensor.dtype == layout.dtype else None
        if box is None:
            return graph.apply("bitcast", value, shape=list(shape), to=type_of(tensor))
        moving = memory_order(layout)
        if moving != sorted(moving):
            value = self._transposed(value, _and_the_rest(moving, len(layout.shape)))
        sizes = [shape[dim] for dim in order]
        extents, starts = box
        if extents != [1, *sizes, 1]:
            value = reshaped(graph, value, extents)
            value = graph.apply("slice", value, shape=[1, *sizes, 1], starts=starts, view=1)
        stored = [size if dim in order else 1 for dim, size in enumerate(shape)]
        if order != sorted(order):
            order = _and_the_rest(order, len(shape))
            value = reshaped(graph, value, [stored[dim] for dim in order])
            value = self._transposed(value, [order.index(dim) for dim in range(len(shape))])
        value = reshaped(graph, value, stored)
        if stored != list(shape):
            value = graph.apply("broadcast", value, shape=list(shape), view=1)
        return value


@dataclass
class _Layout:
    """It stands for a tensor that fills its storage, and keeps no tensor alive."""

    shape: Sequence[int]
    strides: Sequence[int]
    dtype: object

    def stride(self) -> Sequence[int]:
        return self.strides

    def storage_offset(self) -> int:
        return 0


def _and_the_rest(dims: list[int], rank: int) -> list[int]:
    """An order of all dimensions, in which those that are not named keep their places."""
    named = iter(dims)
    return [next(named) if dim in dims else dim for dim in range(rank)]


def _box(tensor: Tensor, order: list[int], elements: int) -> tuple[list[int], list[int]] | None:
    """The extents of an array over the storage of which the tensor is a block, and its corner.

    The array has one more dimension at each end. None if the strides form no such block.
    """
    if tensor.numel() == 0:
        return None
    strides = [tensor.stride(dim) for dim in order]
    extents, starts, outer, offset = [1], [0], elements, tensor.storage_offset()
    for stride, size in zip([*strides, 1], [*(tensor.shape[dim] for dim in order), 1], strict=True):
        start, offset = divmod(offset, stride)
        if outer % stride != 0 or start + size > outer // stride:
            return None
        extents.append(outer // stride)
        starts.append(start)
        outer = stride
    return extents, starts
