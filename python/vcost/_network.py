"""Whole networks."""

from dataclasses import dataclass

from . import _native


@dataclass(frozen=True)
class Request:
    """What the library reads to cost a network. Texts are spelled as on the command line."""

    path: bytes
    targets: list[_native.Target]
    type: str | None
    partials_type: str | None
    memory_proportion: str
    dims: list[str]
    inputs: list[str]
    html: bytes | None
    strict: bool
