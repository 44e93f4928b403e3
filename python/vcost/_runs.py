"""Timed runs of whole networks."""

import json
import os
from collections.abc import Iterable, Iterator
from typing import Any

from . import _native
from ._error import Error
from ._measured import Row
from ._target import Path

# The flags that give one member of a keyword's mapping.
_MAPPINGS = {"set": "settings", "dim": "dims", "input": "inputs", "value": "values"}


def _value(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


def keywords_of(args: Iterable[object]) -> dict[str, Any]:
    """The keywords of `model` that stand for these words of `vcost model`."""
    flags: list[list[str]] = []
    for word in map(str, args):
        if word.startswith("--"):
            flags.append(word[2:].split("=", 1))
        elif flags and len(flags[-1]) == 1:
            flags[-1].append(word)
        else:
            raise Error("bad-input", f"{word!r} in 'args' belongs to no flag", "args")
    keywords: dict[str, Any] = {}
    for flag, *values in flags:
        if flag in _MAPPINGS and values:
            name, _, text = values[0].rpartition("=")
            listed = flag == "input" or (flag == "value" and "," in text and "[" not in text)
            text = f"[{text.replace('x', ',')}]" if listed else text
            keywords.setdefault(_MAPPINGS[flag], {})[name] = _value(text)
        elif flag == "no-bounds":
            keywords["use_bounds"] = False
        else:
            keywords[flag.replace("-", "_")] = _value(values[0]) if values else True
    return keywords


def runs_in(path: Path) -> Iterator[tuple[str, Row]]:
    """Each with its place. A run's `file` starts from the folder of the list."""
    for number, line in enumerate(_native.read_text(os.fsencode(path)).split("\n"), 1):
        if line.strip():
            place, run = f"{os.fspath(path)}:{number}", _value(line)
            if not isinstance(run, dict) or not isinstance(run.get("file"), str):
                raise Error("bad-input", f"{place}: it must be a JSON object with a 'file'")
            run = {
                key: run[key]
                for key in ("file", "args", "expect", *_native.TIMED_FIGURES)
                if key in run
            }
            yield place, {**run, "file": os.path.join(os.path.dirname(path), run["file"])}
