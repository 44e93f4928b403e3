"""Cycle estimates for accelerator kernels, with no vendor SDK and no hardware."""

from ._bound import BoundEstimator
from ._error import Error, EstimateWarning
from ._registry import Registry
from ._result import ArrayResult, Estimate, Fidelity, Result, RunsOn
from ._target import Target
from ._vertex import Vertex

default_registry = Registry()
estimate = default_registry.estimate
bind = default_registry.bind
estimator = default_registry.estimator
plan = default_registry.plan
model = default_registry.model

__all__ = [
    "ArrayResult",
    "BoundEstimator",
    "Error",
    "Estimate",
    "EstimateWarning",
    "Fidelity",
    "Registry",
    "Result",
    "RunsOn",
    "Target",
    "Vertex",
    "bind",
    "default_registry",
    "estimate",
    "estimator",
    "model",
    "plan",
]
