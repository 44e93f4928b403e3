"""Measurements, from files or from memory."""

import csv
import io
import json
import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from . import _native
from ._error import Error
from ._fields import plain
from ._target import Path

Row = Mapping[str, Any]
# A file, or any number of files and rows. A pandas DataFrame counts as its rows.
Measurements = Path | Iterable[Path | Row]


@dataclass(frozen=True)
class Measured:
    """What the library reads."""

    files: list[bytes]
    text: str
    target: _native.Target | None
    output: bytes | None


def files_and_rows(given: Measurements) -> tuple[list[Path], list[Row]]:
    if hasattr(given, "to_dict"):
        given = given.to_dict("records")
    sources = [given] if isinstance(given, str | os.PathLike | Mapping) else list(given)
    files = [each for each in sources if isinstance(each, str | os.PathLike)]
    rows = [each for each in sources if isinstance(each, Mapping)]
    if not sources or len(files) + len(rows) != len(sources):
        raise Error("bad-input", "give measurements as paths, or as a dict for each row")
    return files, rows


def _cell(value: Any) -> str:
    value = value.tolist() if hasattr(value, "tolist") else value
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, float) and not value.is_integer():
        return "" if math.isnan(value) else f"{value:.16e}"  # Never mistaken for thousands.
    return json.dumps(int(value) if isinstance(value, float) else value, default=plain)


def as_file(rows: list[Row]) -> str:
    """Queries become JSON Lines and flat rows a table, so that all the rules of files hold."""
    if not rows or any("expect" in row or "fields" in row for row in rows):
        return "\n".join(json.dumps(row, default=plain) for row in rows)
    table = io.StringIO()
    writer = csv.DictWriter(table, list(dict.fromkeys(key for row in rows for key in row)))
    writer.writeheader()
    writer.writerows({key: _cell(value) for key, value in row.items()} for row in rows)
    return table.getvalue()
