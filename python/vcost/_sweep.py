"""What every sweep shares."""

from dataclasses import dataclass

from . import _native


@dataclass(frozen=True)
class Request:
    """What the library reads to lay out a grid, and to write its results."""

    targets: list[_native.Target]
    settings: list[tuple[str, object]]
    axes: list[tuple[str, object]]
    csv: bytes | None
    svg: bytes | None
    plot: str
    strict: bool
