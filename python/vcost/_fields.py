"""Fields and layouts, spelled for the library, which does the checking."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from ._error import Error


class Array(Protocol):
    """A NumPy array or scalar, or anything else that can give plain numbers."""

    def tolist(self) -> Any: ...


Plain = float | Sequence[int] | Sequence[Sequence[int]] | None
Value = Plain | Array
Layouts = Mapping[str, str | Sequence[str]]


def _plain(value: Any) -> object:
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, range):
        return list(value)
    raise TypeError


_ENCODER = json.JSONEncoder(default=_plain)


def spell(field: str, value: Any) -> str:
    if type(value) is int and value.bit_length() <= 64:
        return str(value)
    try:
        return _ENCODER.encode(value)
    except (TypeError, ValueError, RecursionError):
        message = (
            f"field '{field}' must be a number, a list of numbers or a list of lists, "
            f"but this {type(value).__name__} cannot be read as one"
        )
        raise Error("bad-field", message, field) from None


def spell_fields(
    mapping: Mapping[str, Value] | None, keywords: Mapping[str, Value]
) -> list[tuple[str, str]]:
    if not isinstance(mapping, Mapping | None):
        raise TypeError(f"give fields by name, as data=1024 or {{'data': 1024}}, not {mapping!r}")
    given = (*(mapping or {}).items(), *keywords.items())
    return [(field, spell(field, value)) for field, value in given]


def spell_layouts(layouts: Layouts | None) -> list[tuple[str, str]]:
    if not isinstance(layouts, Mapping | None):
        raise TypeError(f"give layouts by field, as {{'data': 'Span'}}, not {layouts!r}")
    return [
        (field, levels if isinstance(levels, str) else ",".join(levels))
        for field, levels in (layouts or {}).items()
    ]
