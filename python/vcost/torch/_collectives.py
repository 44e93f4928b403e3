"""The collectives of torch.distributed, functional or not. None of them is ever run."""

from typing import Any

import torch
import torch.distributed as dist

from .._native import Value
from ._call import Call, rule
from ._storages import reshaped
from ._tensors import Tensor, tensors_in

AXIS = "devices"


def mesh() -> dict[str, int]:
    has_group = dist.is_available() and dist.is_initialized()
    return {AXIS: dist.get_world_size()} if has_group else {}


def _devices_among(args: tuple[Any, ...]) -> int:
    for arg in reversed(args):
        if isinstance(arg, str):
            return int(dist.distributed_c10d._resolve_process_group(arg).size())
        if isinstance(arg, dist.ProcessGroup):
            return int(arg.size())
        if isinstance(arg, torch.ScriptObject) and arg._type().name() == "ProcessGroup":
            return int(dist.ProcessGroup.unbox(arg).size())
    return int(dist.get_world_size())


def exchange(c: Call, kind: str, sent: list[Tensor], devices: int) -> Value:
    """Several tensors go as one buffer. It starts after the kernels before it."""
    values = [c.first(tensor, tensor.numel()) for tensor in sent]
    elements = sum(tensor.numel() for tensor in sent)
    buffer = reshaped(c.g, values[0], [elements])
    return c.g.apply(kind, buffer, *values[1:], axis=AXIS, devices=devices, inOrder=1)


def _rule(kind: str, place_of_input: int) -> Any:
    def apply(c: Call, *args: Any, **_: Any) -> list[Value]:
        sent = tensors_in([args[place_of_input]])
        value = exchange(c, kind, sent, _devices_among(args))
        return [value] * len(c.out)

    return apply


# By kind: the operators whose first argument is sent, and those whose second is.
for _kind, _first, _second in [
    ("all-reduce", "all_reduce all_reduce_coalesced allreduce allreduce_coalesced reduce", ""),
    (
        "all-gather",
        "all_gather_into_tensor all_gather_into_tensor_coalesced all_gather_into_tensor_out",
        "allgather _allgather_base allgather_coalesced allgather_into_tensor_coalesced",
    ),
    (
        "reduce-scatter",
        "reduce_scatter_tensor reduce_scatter_tensor_coalesced",
        "reduce_scatter _reduce_scatter_base",
    ),
    ("all-to-all", "all_to_all_single shard_dim_alltoall", "alltoall alltoall_base"),
    ("send", "broadcast send recv", ""),
]:
    rule(" ".join(f"collective:{name}" for name in _first.split()))(_rule(_kind, 0))
    rule(" ".join(f"collective:{name}" for name in _second.split()))(_rule(_kind, 1))


@rule("collective:wait_tensor collective:barrier")
def _wait(*_: Any, **__: Any) -> None:
    """What needs a collective's result waits for it anyway."""
