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


def _group_among(args: tuple[Any, ...]) -> Any:
    for arg in reversed(args):
        if isinstance(arg, str):
            return dist.distributed_c10d._resolve_process_group(arg)
        if isinstance(arg, dist.ProcessGroup):
            return arg
        if isinstance(arg, torch.ScriptObject) and arg._type().name() == "ProcessGroup":
            return dist.ProcessGroup.unbox(arg)
    return dist.group.WORLD


def _exchange(c: Call, kind: str, sent: list[Tensor], ranks: list[int]) -> Value:
    """Several tensors go as one buffer. It starts after the kernels before it."""
    values = [c.first(tensor, tensor.numel()) for tensor in sent]
    elements = sum(tensor.numel() for tensor in sent)
    buffer = reshaped(c.g, values[0], [elements])
    members = ranks if max(ranks) >= len(ranks) else None  # They are not the first ones.
    return c.g.apply(
        kind, buffer, *values[1:], axis=AXIS, devices=len(ranks), members=members, inOrder=1
    )


def _rule(kind: str, place_of_input: int) -> Any:
    def apply(c: Call, *args: Any, **_: Any) -> list[Value]:
        sent = tensors_in([args[place_of_input]])
        ranks = dist.get_process_group_ranks(_group_among(args))
        if c.name in ("send", "recv"):
            ranks = sorted({dist.get_rank(), ranks[args[2]]})
        return [_exchange(c, kind, sent, ranks)] * len(c.out)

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


@rule("collective:_wrap_tensor_autograd")
def _wrapped(c: Call, x: Tensor) -> Value:
    return c(x)
