"""Fields and layouts, paired with their names for the library, which does the checking."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol


class Array(Protocol):
    """A NumPy array or scalar, or anything else that can give plain numbers."""

    def tolist(self) -> Any: ...


Plain = float | Sequence[int] | Sequence[Sequence[int]] | None
Value = Plain | Array
Layouts = Mapping[str, str | Sequence[str]]


def named_fields(
    mapping: Mapping[str, Value] | None, keywords: Mapping[str, Value]
) -> list[tuple[str, object]]:
    if mapping is None:
        return [*keywords.items()]
    if not isinstance(mapping, Mapping):
        raise TypeError(f"give fields by name, as data=1024 or {{'data': 1024}}, not {mapping!r}")
    return [*mapping.items(), *keywords.items()]


def named_layouts(layouts: Layouts | None) -> list[tuple[str, object]]:
    if layouts is None:
        return []
    if not isinstance(layouts, Mapping):
        raise TypeError(f"give layouts by field, as {{'data': 'Span'}}, not {layouts!r}")
    return [*layouts.items()]


def plain(value: Any) -> object:
    """What JSON has in place of a mapping, a NumPy number or an object such as a dtype."""
    if isinstance(value, Mapping):
        return dict(value)
    return value.tolist() if hasattr(value, "tolist") else str(value)
