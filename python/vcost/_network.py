"""Whole networks."""

import inspect
import json
import os
from collections.abc import Mapping, Sequence
from typing import Any

from . import _native
from ._base import RegistryBase, reported
from ._builder import Builder
from ._error import Error
from ._fields import Value, plain
from ._runs import keywords_of
from ._target import Path, Targets, flatten, listed, native_target

Sizes = int | Sequence[int]
# A file or a folder, a graph, the contents of an ONNX file, or those of a JSON file.
Subject = Path | Builder | bytes | Mapping[str, Any]
_OF_SEARCH = {
    *("target", "settings", "runtime", "type", "weight_type", "cache_type", "like", "family"),
    *("batch", "concurrency", "prompt", "generate", "devices", "stages", "replicas", "html"),
    *("expert_devices", "train", "micro_batch", "interleave", "sequence_parallel", "shard"),
    *("recompute", "optimizer"),
}


def _subject(given: Subject) -> tuple[str, object]:
    """Its form, and what the library reads of it."""
    if isinstance(given, Builder):
        return "graph", given._native
    if isinstance(given, bytes | bytearray | memoryview):
        return "network", bytes(given)
    if isinstance(given, Mapping):
        return "config", json.dumps(given, default=plain)
    return "path", os.fsencode(given)


class Plans:
    """Keeps the plans of one call of `model` for the next, so that no layer is planned twice.

    It starts afresh when the registry changes. Calls that share it and a target take turns.
    """

    def __init__(self) -> None:
        self._kept: tuple[_native.Registry, _native.Coster] | None = None

    def _for(self, registry: _native.Registry) -> _native.Coster:
        kept = self._kept
        if kept is None or kept[0] is not registry:
            any_target = native_target("ipu2", registry)  # Each call names its own.
            kept = self._kept = (registry, _native.Coster(registry, any_target))
        return kept[1]


class Networks(RegistryBase):
    """The methods of a Registry that stand for `vcost model` and `vcost search`."""

    # What earlier calls with a Graph have left. A call takes one out, so none waits for another.
    _idle_plans: list[Plans]

    def _model_arguments(
        self, keywords: dict[str, Any]
    ) -> tuple[list[tuple[str, object]], dict[str, Any]]:
        """The subjects and keywords that the library reads, from all the arguments of `model`."""
        targets = [] if keywords["target"] is None else listed(keywords["target"])
        if keywords["target"] is not None and not targets:
            raise Error("bad-input", "'target' has no values", "target")
        subjects = [keywords["subject"]]
        if keywords["changed"] is not None:
            subjects.append(keywords["changed"])
        outputs = {key: keywords[key] for key in ("html", "csv", "svg", "trace", "xla_profile")}
        self._check_outputs(
            subjects, [*targets, keywords["runtime"], keywords["family"]], **outputs
        )
        keywords["target"] = [native_target(each, self._native) for each in targets]
        keywords["calls_python"] = bool(self._callbacks)
        keywords["settings"] = list(flatten(keywords["settings"] or {}))
        keywords["dims"] = [(str(name), sizes) for name, sizes in (keywords["dims"] or {}).items()]
        return [_subject(each) for each in subjects], keywords

    def _bound(self, subject: Subject, given: Mapping[str, Any]) -> dict[str, Any]:
        """All the arguments of `model`, from those that are given."""
        call = inspect.signature(self.model).bind(subject, **given)
        call.apply_defaults()
        return dict(call.arguments)

    def search(
        self,
        config: Subject,
        /,
        *,
        total_devices: int,
        first_token_seconds: float | None = None,
        token_seconds: float | None = None,
        **options: Any,
    ) -> dict[str, Any]:
        """Finds the best way to serve or to train a language model on so many devices.

        `options` are keywords of `model`, and the search chooses those that are left out. The keys
        of the result are those of the JSON of `vcost search`. Each of its "layouts" also has the
        "keywords" with which `model` gives its figures.
        """
        if unfit := options.keys() - _OF_SEARCH:
            raise TypeError(f"search() got an unexpected keyword argument {min(unfit)!r}")
        targets = listed("h100" if options.get("target") is None else options["target"])
        subjects, keywords = self._model_arguments(
            self._bound(config, {**options, "target": targets})
        )
        words = [
            os.fspath(given) if isinstance(given, str | os.PathLike) else each.name
            for given, each in zip(targets, keywords["target"], strict=True)
        ]
        limits = {"first_token_seconds": first_token_seconds, "token_seconds": token_seconds}
        keywords.update(limits, total_devices=total_devices, target_words=words)
        result = reported(_native.search(self._native, subjects, keywords))
        fixed = {key: value for key, value in options.items() if key != "html"}
        for layout in result["layouts"] or [result["nearest"]]:
            chosen = keywords_of(layout["args"])
            target = targets[layout["targetIndex"]]
            concurrency = {"concurrency": layout["concurrency"]} if "concurrency" in layout else {}
            layout["keywords"] = {**chosen, **fixed, **concurrency, "target": target}
        return result

    def model(
        self,
        subject: Subject,
        changed: Subject | None = None,
        /,
        *,
        target: Targets | None = None,
        settings: Mapping[str, object] | None = None,
        runtime: Path | Mapping[str, Any] | None = None,
        type: str | None = None,
        dims: Mapping[str, Sizes] | None = None,
        inputs: Mapping[str, Sequence[int]] | None = None,
        values: Mapping[str, Value] | None = None,
        batch: Sizes | None = None,
        concurrency: Sizes | str | None = None,
        prompt: Sizes | None = None,
        generate: Sizes | None = None,
        weight_type: str | None = None,
        cache_type: str | None = None,
        like: str | None = None,
        family: Path | None = None,
        devices: Sizes | None = None,
        stages: Sizes | None = None,
        replicas: Sizes | None = None,
        expert_devices: Sizes | None = None,
        train: bool = False,
        micro_batch: Sizes | None = None,
        interleave: Sizes | None = None,
        sequence_parallel: bool = False,
        shard: str | None = None,
        recompute: str | None = None,
        optimizer: str | None = None,
        host_transfers: bool = False,
        partials_type: str | None = None,
        memory_proportion: float = 0.6,
        use_bounds: bool = True,
        programs: bool = False,
        launches: bool = False,
        dump_graph: bool = False,
        plans: Plans | None = None,
        html: Path | None = None,
        csv: Path | None = None,
        svg: Path | None = None,
        trace: Path | None = None,
        xla_profile: Path | None = None,
        plot: str | None = None,
        strict: bool = False,
    ) -> dict[str, Any]:
        """Costs a graph, an ONNX network or a language model, or compares it with `changed`.

        Each is a path, a Graph, the bytes of an ONNX file, or a config as a dict. The keywords are
        the flags of `vcost model`, with `settings` for `--set`, and the keys of the result are
        those of its JSON; `dump_graph` adds "graphText". A sequence for a size or a target key
        makes a sweep. The target is h100 for a language model, and else ipu2, unless it is given.
        `html`, `csv`, `svg` and `trace` are where to write the page, the rows, a
        sweep's plot and the launches. With `strict`, an unmodelled node or a placeholder is an
        Error.
        """
        subjects, keywords = self._model_arguments(dict(locals()))
        registry = self._native
        # Copying the registry for new plans takes as long as costing a small graph.
        idle = self._idle_plans if plans is None and isinstance(subject, Builder) else []
        try:
            plans = idle.pop()
        except IndexError:
            plans = plans or Plans()
        coster = plans._for(registry)
        text, graphs = coster.model(subjects, keywords)
        idle.append(plans)
        result = reported(text)
        if dump_graph:
            result["graphText"] = graphs.decode(errors="replace")
        return result
