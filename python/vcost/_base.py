"""What the parts of a registry share."""

import json
import os
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

from ._error import EstimateWarning
from ._native import Registry as NativeRegistry
from ._native import Target as NativeTarget
from ._native import check_outputs
from ._sweep import Request
from ._target import Path, TargetLike, Targets, flatten, listed, native_target


def encoded(path: Path | None) -> bytes | None:
    return None if path is None else os.fsencode(path)


def _paths_among(sources: Iterable[object]) -> list[bytes]:
    return [os.fsencode(each) for each in sources if isinstance(each, str | os.PathLike)]


def reported(given: str | dict[str, Any], doubts: Iterable[str] | None = None) -> dict[str, Any]:
    """A result, parsed if it is JSON. Its warnings, or else `doubts`, go to the caller's caller."""
    result: dict[str, Any] = json.loads(given) if isinstance(given, str) else given
    for doubt in result.get("warnings", ()) if doubts is None else doubts:
        warnings.warn(doubt, EstimateWarning, 3)
    return result


class RegistryBase:
    # An addition replaces this with a copy, so queries need no lock.
    _native: NativeRegistry
    # The files that it has loaded.
    _files: list[Path]
    # Its Python functions. The library refers to them weakly: the collector cannot see into it.
    _callbacks: list[object]

    def _target_if_any(self, target: TargetLike | None) -> NativeTarget | None:
        return None if target is None else native_target(target, self._native)

    def _check_outputs(
        self, inputs: Iterable[object], targets: Iterable[object], **outputs: Path | None
    ) -> None:
        """Refuses an output that would overwrite an input, a target's file or a loaded one."""
        written = {name: os.fsencode(path) for name, path in outputs.items() if path is not None}
        if written:
            check_outputs(_paths_among([*self._files, *inputs]), _paths_among(targets), written)

    def _sweep_request(
        self,
        target: Targets,
        settings: Mapping[str, object] | None,
        axes: list[tuple[str, object]],
        *,
        csv: Path | None,
        svg: Path | None,
        plot: str,
        strict: bool,
    ) -> Request:
        targets = listed(target)
        self._check_outputs([], targets, csv=csv, svg=svg)
        return Request(
            targets=[native_target(each, self._native) for each in targets],
            settings=list(flatten(settings or {})),
            axes=axes,
            csv=encoded(csv),
            svg=encoded(svg),
            plot=plot,
            strict=strict,
        )
