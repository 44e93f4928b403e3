"""Cycle estimates for accelerator kernels, with no vendor SDK and no hardware."""

import importlib
from typing import Any

from . import _native, jax, work
from ._bound import BoundEstimator
from ._builder import Builder
from ._error import Error, EstimateWarning
from ._graph import Graph
from ._native import Value
from ._network import Plans
from ._operator import Indices, Node, Tensor
from ._registry import Registry, default_registry
from ._result import ArrayResult, Estimate, Fidelity, Result, RunsOn
from ._target import Target
from ._tunables import Tunable, TunableSet
from ._vertex import Vertex

__version__: str = _native.version

estimate = default_registry.estimate
explain = default_registry.explain
describe = default_registry.describe
sweep = default_registry.sweep
bind = default_registry.bind
estimator = default_registry.estimator
add_operator = default_registry.add_operator
plan = default_registry.plan
sweep_plans = default_registry.sweep_plans
cost_plan = default_registry.cost_plan
lower_plan = default_registry.lower_plan
graph = default_registry.graph
model = default_registry.model
search = default_registry.search
fit = default_registry.fit
validate = default_registry.validate
calibrate = default_registry.calibrate
calibrate_runtime = default_registry.calibrate_runtime


def __getattr__(name: str) -> Any:
    """`vcost.torch` imports PyTorch, so it waits until it is used."""
    if name == "torch":
        return importlib.import_module("vcost.torch")
    raise AttributeError(f"module 'vcost' has no attribute {name!r}")


__all__ = [
    "ArrayResult",
    "BoundEstimator",
    "Builder",
    "Error",
    "Estimate",
    "EstimateWarning",
    "Fidelity",
    "Graph",
    "Indices",
    "Node",
    "Plans",
    "Registry",
    "Result",
    "RunsOn",
    "Target",
    "Tensor",
    "Tunable",
    "TunableSet",
    "Value",
    "Vertex",
    "__version__",
    "add_operator",
    "bind",
    "calibrate",
    "calibrate_runtime",
    "cost_plan",
    "default_registry",
    "describe",
    "estimate",
    "estimator",
    "explain",
    "fit",
    "graph",
    "jax",
    "lower_plan",
    "model",
    "plan",
    "search",
    "sweep",
    "sweep_plans",
    "validate",
    "work",
]
