"""What is read of a tensor: its type, and where its elements lie."""

from collections.abc import Iterable
from typing import Any

import torch

from .._error import Error

# The package is type-checked without PyTorch.
Tensor = Any
META = torch.device("meta")

# A complex number moves as many bytes as the real type of its size.
_NAMED = {
    "bool": "bool",
    "float16": "f16",
    "bfloat16": "bf16",
    "float32": "f32",
    "complex32": "f32",
    "float64": "f64",
    "complex64": "f64",
}


def _types() -> dict[object, str]:
    types: dict[object, str] = {}
    for name, dtype in vars(torch).items():
        if isinstance(dtype, torch.dtype) and dtype.itemsize <= 8:
            by_size = f"{'f' if dtype.is_floating_point else 's'}{8 * dtype.itemsize}"
            types[dtype] = _NAMED.get(name, types.get(dtype, by_size))
    return types


_TYPES = _types()


def type_of(tensor: Tensor) -> str:
    try:
        return _TYPES[tensor.dtype]
    except KeyError:
        raise Error("bad-input", f"vcost has no type for {tensor.dtype}") from None


def tensors_in(values: Iterable[object]) -> list[Tensor]:
    """Those among an operator's arguments or results, in order."""
    found = []
    for value in values:
        if isinstance(value, torch.Tensor):
            found.append(value)
        elif isinstance(value, list | tuple):
            found += tensors_in(value)
    return found


def storage_of(tensor: Tensor) -> int:
    """It tells storages apart for as long as they live, and also on the meta device."""
    try:
        return int(tensor.untyped_storage()._cdata)
    except NotImplementedError:
        raise Error(
            "bad-input", f"a tensor of the layout {tensor.layout} cannot be captured; make it dense"
        ) from None


def place_of(tensor: Tensor) -> tuple[object, ...]:
    """Two tensors of one storage with equal places have the same elements."""
    return tensor.shape, tensor.stride(), tensor.storage_offset(), tensor.dtype


def memory_order(tensor: Tensor) -> list[int]:
    """The dimensions along which its address changes, from the outermost."""
    sizes, strides = tensor.shape, tensor.stride()
    moving = [dim for dim, size in enumerate(sizes) if size != 1 and strides[dim] != 0]
    return sorted(moving, key=lambda dim: -int(strides[dim]))


def fills_storage(tensor: Tensor) -> bool:
    """Whether it has each element of its storage once."""
    return bool(tensor.numel() * tensor.element_size() == tensor.untyped_storage().nbytes()) and (
        tensor.is_contiguous() or 0 not in tensor.stride()
    )


def concrete(value: Any) -> Any:
    """A tensor on the meta device. A symbolic size takes the value that it was traced with."""
    if isinstance(value, torch.SymInt | torch.SymFloat | torch.SymBool):
        return 1 if value.node.hint is None else value.node.hint
    if not isinstance(value, torch.Tensor):
        return value
    sizes, strides = (list(map(concrete, each)) for each in (value.shape, value.stride()))
    return torch.empty_strided(sizes, strides, dtype=value.dtype, device=META)
