"""PyTorch's modules as graphs, and vcost's costs for PyTorch's planners (docs/pytorch.md)."""

from ._capture import capture
from ._estimate import estimate
from ._planning import planning

__all__ = ["capture", "estimate", "planning"]
