"""Machines."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping
from functools import cache, cached_property, lru_cache
from typing import Any

from . import _native

Path = str | os.PathLike[str]


class Target(Mapping[str, Any]):
    """A machine, and a read-only mapping of its keys: `target["workerContexts"]`.

    It starts from a built-in name, a target file or another target, and changes the keys given:
    `Target("ipu2", workerContexts=8, extra={"launch": 30})`.
    """

    def __init__(self, base: Path | Target = "ipu2", /, **overrides: object) -> None:
        native = native_target(base)
        self._native: _native.Target = (
            native.changed(list(_flatten(overrides))) if overrides else native
        )

    def vector_width(self, type: str) -> int:
        """Elements of this type that one instruction of an IPU handles."""
        return self._native.vector_width(type)

    @cached_property
    def _keys(self) -> dict[str, Any]:
        keys: dict[str, Any] = json.loads(self._native.json())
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

    def __repr__(self) -> str:
        return f"<vcost.Target {self['name']}>"


def _flatten(keys: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in keys.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


@cache
def _builtin_registry() -> _native.Registry:
    return _native.builtin_registry([])[0]


@lru_cache(maxsize=64)
def _named(name: str, registry: _native.Registry) -> _native.Target:
    return _native.Target(registry, os.fsencode(name))


def native_target(
    target: Path | Target, registry: _native.Registry | None = None
) -> _native.Target:
    """`registry` knows the names and the kinds of machine that its modules have added."""
    if isinstance(target, Target):
        return target._native
    registry = registry or _builtin_registry()
    if not isinstance(target, str):
        return _native.Target(registry, os.fsencode(os.path.abspath(target)))
    # A file may have changed since it was last read.
    if target.isidentifier():
        return _named(target, registry)
    return _native.Target(registry, os.fsencode(target))


def wrap_target(native: _native.Target) -> Target:
    target = Target.__new__(Target)
    target._native = native
    return target
