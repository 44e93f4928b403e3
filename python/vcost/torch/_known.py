"""The few numbers that Python reads from tensors: lengths, masks and an optimiser's step."""

import os
import traceback
from collections.abc import Sequence
from typing import Any

import torch
from torch._meta_registrations import _create_grouped_mm_output_tensor
from torch.utils._pytree import tree_map_only

from .._error import Error
from ._storages import Storage, Storages
from ._tensors import META, Tensor

aten = torch.ops.aten
_NEEDS_DATA = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}
_LIBRARIES = (os.path.dirname(torch.__file__) + os.sep, os.path.dirname(__file__) + os.sep)


def may_be_known(tensor: Tensor) -> bool:
    """Masks and indices steer a program, and those are seldom real numbers."""
    is_real = tensor.dtype.is_floating_point or tensor.dtype.is_complex
    return bool(tensor.numel() <= (1 << 16 if is_real else 1 << 22))


def remember(storage: Storage, tensor: Tensor, elements: Tensor) -> None:
    size = tensor.untyped_storage().nbytes() // tensor.element_size()
    storage.known = torch.zeros(size, dtype=tensor.dtype, device="cpu")
    on_host(storage, tensor).copy_(elements)


def on_host(storage: Storage | None, tensor: Tensor) -> Tensor:
    if storage is None or storage.known is None or storage.known.dtype != tensor.dtype:
        raise data_dependence()
    return storage.known.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())


def run_on_host(storages: Storages, op: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    """An operator in place changes what is known."""
    args, kwargs = tree_map_only(
        torch.Tensor, lambda tensor: on_host(storages.find(tensor), tensor), (args, kwargs)
    )
    args, kwargs = tree_map_only(torch.device, lambda _: torch.device("cpu"), (args, kwargs))
    return op(*args, **kwargs)


def run_without_data(
    storages: Storages, op: Any, args: Sequence[Any], kwargs: dict[str, Any]
) -> Any:
    """Gives the results on the meta device, also where PyTorch has no way to."""
    if op is aten._grouped_mm.default and args[0].dtype == args[1].dtype != torch.bfloat16:
        offsets = args[2] if args[2:] else None  # CUDA takes any type, and the meta device one.
        return _create_grouped_mm_output_tensor(args[0], args[1], offsets, None)
    if op is aten._amp_update_scale_.default:
        return args[0]
    if op is aten.masked_select.default:
        x, mask = args
        repeats = torch.broadcast_shapes(x.shape, mask.shape).numel() // max(1, mask.numel())
        return x.new_empty(int(on_host(storages.find(mask), mask).sum()) * repeats)
    try:
        return op(*args, **kwargs)
    except RuntimeError as error:
        if _NEEDS_DATA.isdisjoint(op.tags) and op is not aten._local_scalar_dense.default:
            if isinstance(error, NotImplementedError):
                raise Error(
                    "bad-input", f"{op} cannot run without data, so cannot be captured"
                ) from error
            raise
    found = run_on_host(storages, op, args, kwargs)
    return tree_map_only(torch.Tensor, lambda t: torch.empty_like(t, device=META), found)


def is_mask(index: Tensor | None) -> bool:
    return index is not None and index.dtype in (torch.bool, torch.uint8)


def index_by_masks(x: Tensor, indices: Sequence[Tensor | None]) -> Tensor:
    """As PyTorch does it. Only the masks' data decides the size."""
    places: list[Tensor | None] = []
    for index in indices:
        if index is None or not is_mask(index):
            places.append(index)
            continue
        if index.shape != x.shape[len(places) : len(places) + index.dim()]:
            raise IndexError(f"a mask of {list(index.shape)} does not fit {list(x.shape)}")
        places += index.nonzero().unbind(1)
    return aten.index(x, places)


def data_dependence() -> Error:
    frames = traceback.extract_stack()
    line = next((f for f in reversed(frames) if not f.filename.startswith(_LIBRARIES)), frames[0])
    code = f" `{line.line}`" if line.line else " this line"
    return Error(
        "bad-input",
        f"{line.filename}:{line.lineno}:{code} depends on a tensor's data, and a capture has none; "
        "fix the branch or the size, or leave the line out of what is captured",
    )
