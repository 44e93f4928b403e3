"""Whole networks."""

from dataclasses import dataclass

from . import _native


@dataclass(frozen=True)
class Request:
    """What the library reads to cost a network."""

    path: bytes
    targets: list[_native.Target]
    options: dict[str, object]  # By the names of `model`'s keywords.
    html: bytes | None
    strict: bool
