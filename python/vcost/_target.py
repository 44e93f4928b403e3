"""Machines."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from typing import Any

from . import _native
from ._native import Target as NativeTarget

Path = str | os.PathLike[str]
# A name, a file, a Target, or what a target file holds.
TargetLike = Path | Mapping[str, Any]
Targets = TargetLike | Sequence[TargetLike]


class Target(Mapping[str, Any]):
    """A machine, and a read-only mapping of its keys: `target["workerContexts"]`.

    It starts from a built-in name, a target file, another target or a mapping such as a file holds,
    and changes the keys given: `Target("ipu2", workerContexts=8, extra={"launch": 30})`.
    """

    # None after unpickling, until it is used: only then is it known which registry has its kind.
    _native: NativeTarget | None = None

    def __init__(self, base: TargetLike = "ipu2", /, **overrides: object) -> None:
        native = native_target(base)
        self._native = native.changed(list(flatten(overrides))) if overrides else native

    def vector_width(self, type: str) -> int:
        """Elements of this type that one instruction of an IPU handles."""
        return native_target(self).vector_width(type)

    @cached_property
    def _keys(self) -> dict[str, Any]:
        keys: dict[str, Any] = json.loads(native_target(self).json())
        del keys["version"]
        return keys

    def __getitem__(self, key: str) -> Any:
        return self._keys[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def __hash__(self) -> int:
        return hash(frozenset((key, repr(value)) for key, value in self.items()))

    def __getstate__(self) -> dict[str, Any]:
        return {"_keys": self._keys}

    def __deepcopy__(self, memo: object) -> Target:
        return self

    def __copy__(self) -> Target:
        return self

    def __repr__(self) -> str:
        return f"<vcost.Target {self['name']}>"


def flatten(keys: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in keys.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


@cache
def _builtin_registry() -> _native.Registry:
    return _native.builtin_registry([])[0]


@lru_cache(maxsize=16)
def _finder(registry: _native.Registry | None) -> _native.TargetFinder:
    return _native.TargetFinder(registry or _builtin_registry())


def native_target(target: TargetLike, registry: _native.Registry | None = None) -> _native.Target:
    """`registry` knows the names and the kinds of machine that its modules have added."""
    # A test against an abstract class is slow, so the usual types come first.
    if isinstance(target, dict):
        return _finder(registry).described(target)
    if isinstance(target, str) or hasattr(target, "__fspath__"):
        return _finder(registry).named(target)
    if isinstance(target, Target):
        target._native = target._native or native_target(target._keys, registry)
        return target._native
    if isinstance(target, Mapping):
        return _finder(registry).described(target)
    return _finder(registry).named(target)


def listed(targets: Targets) -> Sequence[TargetLike]:
    return [targets] if isinstance(targets, str | os.PathLike | Mapping) else list(targets)


def wrap_target(native: _native.Target) -> Target:
    target = Target.__new__(Target)
    target._native = native
    return target
