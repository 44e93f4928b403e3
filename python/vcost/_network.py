"""Whole networks."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from . import _native
from ._base import RegistryBase, encoded, reported
from ._fields import Value
from ._target import Path, Targets, flatten, listed, native_target

Sizes = int | Sequence[int]
Named = list[tuple[str, object]]


def _has_several(value: object) -> bool:
    """Whether a size or a setting is given as a sequence, which asks for a sweep."""
    return isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) > 0


@dataclass(frozen=True)
class Request:
    """What the library reads to cost a network."""

    paths: list[bytes]
    targets: list[_native.Target]
    runtime: bytes
    settings: Named
    dims: Named
    counts: Named
    options: dict[str, object]  # By the names of `model`'s keywords.
    sweeps: bool
    html: bytes | None
    csv: bytes | None
    svg: bytes | None


class Plans:
    """Keeps the plans of one call of `model` for the next, so that no layer is planned twice.

    It starts afresh when the registry changes. Calls that share it take turns.
    """

    def __init__(self) -> None:
        self._kept: tuple[_native.Registry, _native.Plans] | None = None

    def _for(self, registry: _native.Registry) -> _native.Plans:
        kept = self._kept
        if kept is None or kept[0] is not registry:
            kept = self._kept = (registry, _native.Plans(registry))
        return kept[1]


class Networks(RegistryBase):
    """The method of a Registry that stands for `vcost model`."""

    def model(
        self,
        path: Path,
        changed: Path | None = None,
        /,
        *,
        target: Targets = "ipu2",
        settings: Mapping[str, object] | None = None,
        runtime: Path | None = None,
        type: str | None = None,
        dims: Mapping[str, Sizes] | None = None,
        inputs: Mapping[str, Sequence[int]] | None = None,
        values: Mapping[str, Value] | None = None,
        batch: Sizes | None = None,
        prompt: Sizes | None = None,
        generate: Sizes | None = None,
        weight_type: str | None = None,
        cache_type: str | None = None,
        devices: Sizes | None = None,
        stages: Sizes | None = None,
        partials_type: str | None = None,
        memory_proportion: float = 0.6,
        use_bounds: bool = True,
        programs: bool = False,
        plans: Plans | None = None,
        html: Path | None = None,
        csv: Path | None = None,
        svg: Path | None = None,
        plot: str | None = None,
        strict: bool = False,
    ) -> dict[str, Any]:
        """Costs an ONNX file or a language model's config.json, or compares it with `changed`.

        The keywords are the flags of `vcost model`, with `settings` for `--set`, and the keys
        of the result are those of its JSON. A sequence for a size or a target key makes a sweep.
        `html`, `csv` and `svg` are where to write the page, the rows and a sweep's plot. With
        `strict`, an unmodelled node or a placeholder is an Error.
        """
        registry = self._native
        targets = listed(target)
        paths = [path] if changed is None else [path, changed]
        self._check_outputs(paths, [*targets, runtime], html=html, csv=csv, svg=svg)
        changes = list(flatten(settings or {}))
        extents: Named = [(str(name), sizes) for name, sizes in (dims or {}).items()]
        counts = {
            "batch": batch,
            "prompt": prompt,
            "generate": generate,
            "devices": devices,
            "stages": stages,
        }
        given: Named = [(name, sizes) for name, sizes in counts.items() if sizes is not None]
        request = Request(
            paths=[os.fsencode(each) for each in paths],
            targets=[native_target(each, registry) for each in targets],
            runtime=os.fsencode(runtime or ""),
            settings=changes,
            dims=extents,
            counts=given,
            options={
                "type": type,
                "weight_type": weight_type,
                "cache_type": cache_type,
                "partials_type": partials_type,
                "memory_proportion": memory_proportion,
                "inputs": inputs or {},
                "values": values or {},
                "use_bounds": bool(use_bounds),
                "programs": bool(programs),
                "plot": plot or "",
                "strict": bool(strict),
            },
            sweeps=any(_has_several(value) for _, value in changes + extents + given),
            html=encoded(html),
            csv=encoded(csv),
            svg=encoded(svg),
        )
        return reported((plans or Plans())._for(registry).model(request))
