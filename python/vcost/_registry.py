"""The registry, which maps vertex names to estimators."""

import os
import threading
import warnings
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from . import _native
from ._base import reported
from ._bound import BoundEstimator
from ._error import EstimateWarning
from ._fields import Layouts, Value, named_fields, named_layouts
from ._function import Callback, Declaration, Function
from ._measuring import Measuring
from ._operator import Decomposition, Gradient, Lowering, NodeCallback, ShapeRule, ShardRule
from ._planning import Planning
from ._result import Fidelity, Result, RunsOn
from ._target import Path, Target, TargetLike, Targets, native_target, wrap_target
from ._tunables import TunableSet

_F = TypeVar("_F", bound=Function)


class Registry(Planning, Measuring):
    """The built-in estimators, and those added to this registry alone.

    `profiles` are files of measured GPU costs. Threads may query a registry while others add to it.
    """

    def __init__(self, *, profiles: Path | Iterable[Path] = ()) -> None:
        paths = [profiles] if isinstance(profiles, str | os.PathLike) else list(profiles)
        self._files = [os.path.abspath(path) for path in paths]
        self._native, doubts = _native.builtin_registry([os.fsencode(path) for path in paths])
        self._adding = threading.Lock()
        self._idle_plans = []
        self._callbacks = []
        for doubt in doubts:
            warnings.warn(doubt, EstimateWarning, 2)

    def _target_of(self, vertex: str, target: TargetLike | None) -> _native.Target:
        if target is None:
            target = _native.usual_target(self._native, vertex)
        return native_target(target, self._native)

    def estimate(
        self,
        vertex: str,
        mapping: Mapping[str, Value] | None = None,
        /,
        *,
        target: TargetLike | None = None,
        layouts: Layouts | None = None,
        strict: bool = False,
        **fields: Value,
    ) -> Result:
        """Estimates one vertex. Fields go in keywords, or in `mapping` if named like `in`.

        Without a `target`, a `gpu::` vertex runs on "h100" and any other on "ipu2".
        A doubtful figure gives an EstimateWarning. With `strict`, a placeholder is an Error.
        """
        return self._native.estimate(
            vertex,
            self._target_of(vertex, target),
            named_fields(mapping, fields),
            named_layouts(layouts),
            strict,
        )

    def explain(
        self,
        vertex: str,
        mapping: Mapping[str, Value] | None = None,
        /,
        *,
        target: TargetLike | None = None,
        layouts: Layouts | None = None,
        strict: bool = False,
        **fields: Value,
    ) -> dict[str, Any]:
        """As `estimate`, and says how the figure arose, in the keys of `--explain --json`."""
        machine = self._target_of(vertex, target)
        values, levels = named_fields(mapping, fields), named_layouts(layouts)
        return reported(self._native.explain(vertex, machine, values, levels, strict))

    def describe(self, name: str, /, *, target: TargetLike | None = None) -> dict[str, Any]:
        """What a family or a vertex declares, in the keys of `vcost describe --json`."""
        return reported(self._native.describe(name, self._target_if_any(target)))

    def sweep(
        self,
        vertex: str,
        mapping: Mapping[str, Any] | None = None,
        /,
        *,
        target: Targets | None = None,
        settings: Mapping[str, object] | None = None,
        layouts: Layouts | None = None,
        csv: Path | None = None,
        svg: Path | None = None,
        plot: str = "cycles",
        strict: bool = False,
        **fields: Any,
    ) -> dict[str, Any]:
        """Estimates every combination of some targets, their `settings` and the fields.

        A setting or a field takes one value, a range, or a list of values; so for a list field, a
        list of lists. The result has the keys of `vcost sweep --json`. `csv` and `svg` are where to
        write a table, and a plot of the figure `plot`.
        """
        axes = named_fields(mapping, fields)
        if target is None:
            target = _native.usual_target(self._native, vertex)
        request = self._sweep_request(
            target, settings, axes, csv=csv, svg=svg, plot=plot, strict=strict
        )
        return reported(self._native.sweep(vertex, named_layouts(layouts), request))

    def bind(
        self,
        vertex: str,
        varying: str | Sequence[str],
        mapping: Mapping[str, Value] | None = None,
        /,
        *,
        target: TargetLike | None = None,
        layouts: Layouts | None = None,
        strict: bool = False,
        **fields: Value,
    ) -> BoundEstimator:
        """Resolves a vertex once. Each call supplies the `varying` fields; the others stay fixed.

        Later overrides do not change what it returns. It warns and refuses as `estimate` does.
        """
        names = (varying,) if isinstance(varying, str) else tuple(varying)
        machine = self._target_of(vertex, target)
        fixed, levels = named_fields(mapping, fields), named_layouts(layouts)
        bound = BoundEstimator(self._native, vertex, machine, names, fixed, levels, strict)
        bound._owner = self
        return bound

    def estimator(
        self,
        vertex: str,
        /,
        *others: str,
        override: bool = False,
        module: str | None = None,
        runs_on: RunsOn | None = None,
        fidelity: Fidelity | None = None,
        tunables: TunableSet | None = None,
    ) -> Callable[[_F], _F]:
        """A decorator that registers `function(vertex, target)` for the vertices named.

        A name without template arguments takes any. With `override`, the function replaces their
        estimators, and can call them through `Vertex.replaced`. Results are credited to `module`,
        by default the function's own. `runs_on` defaults to that of the replaced, or else "tile"
        on an IPU and "device" on any other machine. The function reads `tunables` with
        `Vertex.tuned`. `fidelity` is by default "rough", or with `tunables` "fitted" wherever a
        calibration covers the query.
        """
        vertices = (vertex, *others)
        if not all(isinstance(name, str) for name in vertices):
            raise TypeError('name the vertices, as in @estimator("acme::Scale<half>")')

        def register(function: _F) -> _F:
            credited = module or getattr(function, "__module__", None) or "python"
            callback = Callback(function, credited)
            declaration = Declaration(
                vertices,
                credited,
                override,
                runs_on,
                fidelity or ("fitted" if tunables else "rough"),
                tunables._native if tunables else None,
                weakref.proxy(callback),
            )
            with self._adding:
                self._native = self._native.with_function(declaration)
                self._callbacks.append(callback)
            return function

        return register

    def add_operator(
        self,
        op: str,
        /,
        *,
        shapes: ShapeRule | None = None,
        lowering: Lowering | None = None,
        decompose: Decomposition | None = None,
        shard: ShardRule | None = None,
        gradient: Gradient | None = None,
        module: str | None = None,
    ) -> None:
        """Teaches `model` and Graph an operator, named with its domain: "com.acme.Gate".

        `shapes(node)` gives a Tensor for each output, and `lowering(node)` the steps of
        `vcost.work`. In place of a lowering, `decompose(node, builder, *inputs)` builds the outputs
        from other operations. `shard(node)` gives the Indices by which devices can share it.
        `gradient(node, builder, of_output, *inputs)` builds that of each input, for training.
        Where one is left out, that of the built-in operator of this name applies. Errors name
        `module`, by default the functions' own.
        """
        rules: dict[str, object] = {"shapes": shapes, "lowering": lowering, "decompose": decompose}
        rules.update(shard=shard, gradient=gradient)
        callbacks = [NodeCallback(*each) for each in rules.items() if each[1] is not None]
        first = shapes or lowering or decompose or shard or gradient
        credited = module or getattr(first, "__module__", None) or "python"
        proxies = {each.keyword: weakref.proxy(each) for each in callbacks}
        with self._adding:
            self._native = self._native.with_operator(op, credited, proxies)
            self._callbacks.extend(callbacks)

    def load_plugin(self, path: Path) -> None:
        """Adds the estimators of a plug-in. That runs its code, so load only what you trust."""
        with self._adding:
            self._native = self._native.with_plugin(os.fsencode(path))
            self._files.append(os.path.abspath(path))

    def load_estimators(self, path: Path) -> None:
        """Adds the formulas of a file that `vcost fit` or a person wrote."""
        with self._adding:
            self._native = self._native.with_estimators(os.fsencode(path))
            self._files.append(os.path.abspath(path))

    def target(self, base: TargetLike, /, **overrides: object) -> Target:
        """As `Target(base, ...)`, with the names and kinds of machine that plug-ins have added."""
        return Target(wrap_target(native_target(base, self._native)), **overrides)

    def families(self) -> list[str]:
        """The names of all families, in alphabetical order."""
        return self._native.families()

    def vertices(self, family: str) -> list[str]:
        """The canonical names of a family's listed vertices."""
        return self._native.vertices(family)


default_registry = Registry()
