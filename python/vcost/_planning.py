"""Plans and placed programs."""

import os
from collections.abc import Mapping
from typing import Any, Literal

from ._base import RegistryBase, encoded, reported
from ._target import Path, TargetLike, Targets, native_target

# A JSON file, or what it holds.
Source = Path | Mapping[str, Any]


def _native_source(source: Source) -> bytes | Mapping[str, object]:
    return source if isinstance(source, Mapping) else os.fsencode(source)


class Planning(RegistryBase):
    """The methods of a Registry that stand for `vcost plan` and `vcost graph`."""

    def plan(
        self,
        op: Literal["matmul", "conv"],
        /,
        *,
        target: TargetLike = "ipu2",
        top: int = 1,
        use_bounds: bool = True,
        strict: bool = False,
        **problem: object,
    ) -> dict[str, Any]:
        """Plans a matmul or convolution. The keys in and out are those of `vcost plan`'s JSON.

        It keeps the `top` best plans. Turn off `use_bounds` if an estimator may beat the peak rate.
        """
        machine = native_target(target, self._native)
        keys: dict[str, object] = {**problem, "op": op}
        return reported(*self._native.plan(machine, keys, max(top, 0), use_bounds, strict))

    def sweep_plans(
        self,
        op: Literal["matmul", "conv"],
        /,
        *,
        target: Targets = "ipu2",
        settings: Mapping[str, object] | None = None,
        use_bounds: bool = True,
        csv: Path | None = None,
        svg: Path | None = None,
        plot: str = "cycles",
        strict: bool = False,
        **problem: object,
    ) -> dict[str, Any]:
        """Plans every combination of some targets, their `settings` and the problem's keys.

        These are given as to `sweep`: `m=[128, 256]`, `field=[(28, 28), (56, 56)]`. A point for
        which no plan fits has None for its figures.
        """
        request = self._sweep_request(
            target, settings, [*problem.items()], csv=csv, svg=svg, plot=plot, strict=strict
        )
        return reported(self._native.sweep_plans(op, use_bounds, request))

    def cost_plan(
        self, plan: Source, /, *, target: TargetLike | None = None, strict: bool = False
    ) -> dict[str, Any]:
        """Costs the partitions of a plan or a saved plan again, on its own target or another."""
        machine = self._target_if_any(target)
        return reported(*self._native.cost_plan(_native_source(plan), machine, strict))

    def lower_plan(self, plan: Source, /, *, target: TargetLike | None = None) -> dict[str, Any]:
        """The program of a plan, as `graph` takes it. Its cost is the plan's."""
        return reported(*self._native.lower_plan(_native_source(plan), self._target_if_any(target)))

    def graph(
        self,
        program: Source,
        /,
        *,
        target: TargetLike | None = None,
        trace: Path | None = None,
        strict: bool = False,
    ) -> dict[str, Any]:
        """Costs a placed program. The keys in and out are those of `vcost graph`.

        `target` replaces the program's own, and `trace` is where to write a Chrome trace.
        """
        self._check_outputs([program], [target], trace=trace)
        source, machine = _native_source(program), self._target_if_any(target)
        return reported(*self._native.graph(source, machine, encoded(trace), strict))
