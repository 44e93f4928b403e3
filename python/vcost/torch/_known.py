"""The few numbers that Python reads from tensors: lengths, masks and an optimiser's step."""

import os
import traceback
from collections.abc import Sequence
from typing import Any

import torch
from torch.utils._pytree import tree_map_only

from .._error import Error
from ._storages import Storage, Storages
from ._tensors import Tensor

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


def data_dependence() -> Error:
    frames = traceback.extract_stack()
    line = next((f for f in reversed(frames) if not f.filename.startswith(_LIBRARIES)), frames[0])
    code = f" `{line.line}`" if line.line else " this line"
    return Error(
        "bad-input",
        f"{line.filename}:{line.lineno}:{code} depends on a tensor's data, and a capture has none; "
        "fix the branch or the size, or leave the line out of what is captured",
    )
