"""The time of one aten call, by the rules of a capture."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from typing import Any

import torch
from torch.utils._python_dispatch import _disable_current_modes
from torch.utils._pytree import tree_map

from .. import _native
from .._error import Error
from .._graph import Graph
from .._registry import Registry, default_registry
from .._target import TargetLike, native_target
from . import _collectives
from ._aten import traits_of
from ._cuda import as_on_gpu
from ._recorder import Recorder, results_of
from ._tensors import concrete, tensors_in, type_of

_MOST_KEPT = 1 << 16
# Most of what a planner asks about.
_PRODUCTS = {getattr(torch.ops.aten, name).default for name in ("mm", "bmm", "addmm", "baddbmm")}
_HALVES = (torch.float16, torch.bfloat16)
_tf32 = partial(torch._C._get_fp32_precision_getter, "cuda", "matmul")


def _key(value: Any) -> object:
    if isinstance(value, torch.Tensor):
        return value.shape, value.stride(), value.dtype
    return tuple(map(_key, value)) if isinstance(value, list | tuple) else value


def _value_of(node: Any) -> Any:
    for key in ("val", "example_value"):
        if key in node.meta:
            return node.meta[key]
    raise Error("bad-input", f"the node {node.name!r} has no shapes; trace it with fake tensors")


class Pricer:
    """For one target. A planner asks about the same shapes again and again, so it keeps answers."""

    def __init__(
        self, registry: Registry, native: _native.Registry, target: _native.Target
    ) -> None:
        self._registry = registry
        self._coster = _native.Coster(native, target)
        self._kept: dict[object, float] = {}

    def of_node(self, node: Any) -> float:
        if node.op != "call_function" or getattr(node.target, "__module__", "") == "_operator":
            return 0.0
        args, kwargs = torch.fx.node.map_arg((node.args, node.kwargs), _value_of)
        return self.of_call(node.target, args, kwargs, node.meta.get("val"))

    def of_call(self, op: Any, args: Sequence[Any], kwargs: Mapping[str, Any], out: Any) -> float:
        key = (op, tuple(map(_key, args)), _key((*kwargs.items(),)) if kwargs else _tf32())
        try:
            seconds = self._kept.get(key)
        except TypeError:  # A size is symbolic.
            with _disable_current_modes():
                args, kwargs, out = tree_map(concrete, (tuple(args), dict(kwargs), out))
            return self._price(op, args, kwargs, out)
        if seconds is None:
            if len(self._kept) == _MOST_KEPT:
                self._kept.clear()
            seconds = self._kept[key] = self._price(op, args, kwargs, out)
        return seconds

    def _price(self, op: Any, args: Sequence[Any], kwargs: Mapping[str, Any], out: Any) -> float:
        if op in _PRODUCTS and not kwargs and args[0].dtype in _HALVES:
            return self._coster.product_seconds(type_of(args[0]), [tensor.shape for tensor in args])
        traits = traits_of(op) if isinstance(op, torch._ops.OpOverload) else None
        if traits and traits.is_view:
            return 0.0
        mesh = _collectives.mesh() if traits is None or traits.is_collective else None
        recorder = Recorder(Graph(mesh, registry=self._registry))
        if traits and traits.rule and out is not None and not traits.is_composite:
            for tensor in tensors_in([*args, *kwargs.values()]):
                recorder.storages.add(tensor, "input")
            recorder.record(op, args, dict(kwargs), results_of(traits, args, kwargs, out))
        else:
            with _disable_current_modes(), torch.no_grad():
                args, kwargs = tree_map(concrete, (tuple(args), dict(kwargs)))
                with as_on_gpu(recorder), recorder:
                    op(*args, **kwargs)
        seconds, unmodelled = self._coster.seconds(recorder.graph._native)
        if unmodelled:
            raise Error("unknown-vertex", f"there is no cost for {unmodelled[0]}")
        return seconds


_pricer = lru_cache(maxsize=16)(Pricer)


def pricer_for(target: TargetLike, registry: Registry) -> Pricer:
    native = registry._native
    return _pricer(registry, native, native_target(target, native))


def estimate(
    op: Any,
    args: Sequence[Any] = (),
    kwargs: Mapping[str, Any] | None = None,
    out: Any = None,
    *,
    target: TargetLike = "h100",
    registry: Registry = default_registry,
) -> float:
    """The seconds of one call, such as of `torch.ops.aten.mm.default`, or of an FX node.

    Only the shapes, strides and types of tensors are read. `out` is the call's result, which
    spares working that out. An operator with no cost is an Error.
    """
    pricer = pricer_for(target, registry)
    if isinstance(op, torch.fx.Node):
        return pricer.of_node(op)
    return pricer.of_call(op, args, kwargs or {}, out)
