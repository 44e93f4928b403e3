"""Gives vcost's times to PyTorch's planners. Their hooks are private, and all are in this file.

Tested with PyTorch 2.13.
"""

from __future__ import annotations

import importlib
import uuid
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from .._error import Error, EstimateWarning
from .._registry import Registry, default_registry
from .._target import TargetLike
from ._estimate import Pricer, pricer_for
from ._tensors import META, concrete, tensors_in


def _hook(module: str, name: str) -> Any:
    try:
        return getattr(importlib.import_module(f"torch.{module}"), name)
    except (ImportError, AttributeError):
        raise Error(
            "bad-input",
            f"PyTorch {torch.__version__} lacks torch.{module}.{name}, which planning needs; "
            "it is tested with PyTorch 2.13",
        ) from None


class _Milliseconds:
    """Called with one of the scheduler's nodes."""

    def __init__(self, pricer: Pricer) -> None:
        self._pricer = pricer
        # PyTorch's caches must not hand this the plan of another target or estimator.
        self._identity = uuid.uuid4().hex

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return str, (self._identity,)

    def __deepcopy__(self, memo: object) -> _Milliseconds:
        return self

    def _moving(self, size: int) -> float:
        half = torch.empty(max(1, size // 4), dtype=torch.float16, device=META)
        return 1e3 * self._pricer.of_call(torch.ops.aten.clone.default, [half], {}, None)

    def of_node(self, node: Any) -> float:
        try:
            return 1e3 * self._pricer.of_node(node)
        except Error as error:
            warnings.warn(f"{error}, so only its bytes count", EstimateWarning, 2)
        tensors = tensors_in(each.meta.get("val") for each in (node, *node.all_input_nodes))
        return self._moving(sum(concrete(tensor).nbytes for tensor in tensors))

    def __call__(self, scheduled: Any) -> float:
        calls = [_call_of(part) for part in scheduled.get_nodes()]
        if any(calls):
            return sum(self.of_node(call) for call in calls if call)
        size = scheduled.get_read_write_buffers_sizes()  # Of a kernel that Inductor generates.
        return self._moving(size) if size else 0.0


def _call_of(part: Any) -> Any:
    """The FX node of a library's kernel, a collective or a template."""
    if not (part.is_extern() or part.is_template()):
        return None
    if isinstance(part.node, _hook("_inductor.ir", "MultiOutput")):
        return None
    return getattr(part.node, "fx_node", None) or max(part.node.origins, default=None)


@contextmanager
def planning(
    target: TargetLike = "h100", *, registry: Registry = default_registry
) -> Iterator[None]:
    """Within the block, `torch.compile` plans by the times on `target`.

    That is Inductor's scheduler, where it overlaps collectives, and the partitioner, where a
    budget of memory makes it choose what to recompute.
    """
    cost = _Milliseconds(pricer_for(target, registry))
    _hook("_inductor.config", "estimate_op_runtime")
    _hook("_functorch.config", "activation_memory_budget_runtime_estimator")
    base = _hook("_inductor.custom_graph_pass", "CustomRuntimeEstimator")
    members = {
        "__call__": lambda _, node: cost.of_node(node),
        "uuid": lambda _: cost._identity,
        "__reduce__": lambda _: cost.__reduce__(),
    }
    with (
        torch._inductor.config.patch(estimate_op_runtime=cost),
        torch._functorch.config.patch(
            activation_memory_budget_runtime_estimator=type("Estimator", (base,), members)()
        ),
    ):
        yield
