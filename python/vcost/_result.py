"""What estimators and queries return."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

RunsOn = Literal["tile", "worker", "device"]
Fidelity = Literal["measured", "detailed", "fitted", "rough", "placeholder"]


@dataclass(frozen=True)
class Estimate:
    """What an estimator returns. `runs_on` and `fidelity` default to those it was declared with.

    `launch`, `compute` and `memory` are cycles, by which a report divides the time.
    """

    cycles: int
    flops: int = 0
    runs_on: RunsOn | None = None
    fidelity: Fidelity | None = None
    launch: int | None = None
    compute: int | None = None
    memory: int | None = None


@dataclass(frozen=True)
class Result:
    """The answer to a query. `runs_on` names the unit of `cycles`, and `module` who answered."""

    vertex: str
    module: str
    cycles: int
    flops: int
    seconds: float
    runs_on: RunsOn
    fidelity: Fidelity


@dataclass(frozen=True, eq=False)
class ArrayResult:
    """The answers to an array of queries. `fidelity` is the worst among the feasible ones.

    A query that the machine cannot run has 2^62 - 1 `cycles`, no `flops` and infinite `seconds`.
    """

    vertex: str
    module: str
    cycles: NDArray[np.uint64]
    flops: NDArray[np.uint64]
    seconds: NDArray[np.float64]
    runs_on: RunsOn
    fidelity: Fidelity

    @property
    def feasible(self) -> NDArray[np.bool_]:
        """Whether the machine can run each query."""
        return self.seconds < math.inf
