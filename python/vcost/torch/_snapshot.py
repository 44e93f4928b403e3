"""Puts back the Python objects that a capture changes, such as a KV cache or a module."""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache, partial
from operator import is_
from types import (
    CellType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

import torch

from ._tensors import Tensor

_ABSENT = object()
_COLLECTIONS = (list, tuple, set, frozenset, deque)
_PLAIN = (dict, *_COLLECTIONS, SimpleNamespace, FunctionType, torch.nn.Module)
_BUILT_IN_SLOTS: dict[type, tuple[str, ...]] = {
    partial: ("func", "args", "keywords"),
    MethodType: ("__self__", "__func__"),
    CellType: ("cell_contents",),
}
_OF_TRAINING = ("torch.nn.", "torch.optim.", "torch.amp.", "torch.cuda.amp.")


def _is_machinery(module: str | None) -> bool:
    """Its objects, such as queues, loggers and data loaders, may be in use by other threads."""
    package = (module or "").partition(".")[0]
    return package in sys.stdlib_module_names or package in ("torch", "vcost")


@lru_cache(maxsize=1024)
def _slots_in(kind: Any) -> tuple[str, ...] | None:
    """The attributes that lead on from its objects, or None if they are not looked into."""
    if issubclass(kind, torch.Tensor | type | ModuleType) or hasattr(kind, "__next__"):
        return None
    if kind in _BUILT_IN_SLOTS:
        return _BUILT_IN_SLOTS[kind]
    is_open = issubclass(kind, _PLAIN) or kind.__module__.startswith(_OF_TRAINING)
    if _is_machinery(kind.__module__) and not is_open:
        return None
    classes = (each for each in kind.__mro__ if "__slots__" in vars(each))
    members = (member for each in classes for member in vars(each).values())
    return tuple(each.__name__ for each in members if isinstance(each, MemberDescriptorType))


def _slots_of(owner: object) -> tuple[str, ...] | None:
    kind: Any = type(owner)
    return _slots_in(kind)


def _slot(owner: object, name: str) -> Any:
    with suppress(AttributeError, ValueError):
        return object.__getattribute__(owner, name)
    return _ABSENT


def _contents(owner: Any) -> list[Any]:
    """Its slots, its dictionary of attributes, and then its elements."""
    found = [_slot(owner, name) for name in _slots_of(owner) or ()]
    found.append(_slot(owner, "__dict__") if type(owner).__dictoffset__ else _ABSENT)
    if isinstance(owner, dict):
        return [*found, *owner.keys(), *owner.values()]
    return [*found, *owner] if isinstance(owner, _COLLECTIONS) else found


def _put_back(owner: Any, contents: list[Any]) -> None:
    now = _contents(owner)
    if len(now) == len(contents) and all(map(is_, now, contents)):
        return
    slots = _slots_of(owner) or ()
    for name, old, new in zip(slots, contents, now, strict=False):
        if old is _ABSENT and new is not old:
            object.__delattr__(owner, name)
        elif new is not old:
            object.__setattr__(owner, name, old)
    elements = contents[len(slots) + 1 :]
    if isinstance(owner, dict):
        owner.clear()
        for key, value in zip(elements, elements[len(elements) // 2 :], strict=False):
            owner[key] = value
    elif isinstance(owner, set):
        owner.clear()
        owner.update(elements)
    elif isinstance(owner, list | deque):
        owner.clear()
        owner.extend(elements)


def _reach(root: object, seen: set[int]) -> Iterator[tuple[Any, list[Any]]]:
    """Each object that it holds at any depth, with that one's contents."""
    pending = [root]
    while pending:
        owner = pending.pop()
        if _slots_of(owner) is not None and id(owner) not in seen:
            seen.add(id(owner))
            contents = _contents(owner)
            yield owner, contents
            pending += contents


def tensors_held(root: object) -> Iterator[Tensor]:
    for _, contents in _reach([root], set()):
        yield from (each for each in contents if isinstance(each, torch.Tensor))


def _holds_tensors(root: object) -> bool:
    return next(tensors_held(root), None) is not None


class Snapshot:
    """It copies no tensor, only what refers to each.

    The variables of functions are put back only if they hold tensors, so that a program can still
    count its calls or log its shapes.
    """

    def __init__(self) -> None:
        self._seen: set[int] = set()
        self._objects: list[tuple[Any, list[Any]]] = []
        self._variables: list[tuple[Any, list[tuple[Any, list[Any]]]]] = []
        self._globals: list[tuple[dict[str, Any], str, object]] = []

    def keep(self, *roots: object) -> None:
        self._objects += self._saved(roots)

    def _saved(self, root: object) -> list[tuple[Any, list[Any]]]:
        saved = list(_reach(root, self._seen))
        for owner, _ in saved:
            if isinstance(owner, FunctionType):
                self._keep_variables(owner)
        return saved

    def _keep_variables(self, function: FunctionType) -> None:
        variables: list[object] = [*(function.__closure__ or ()), function.__defaults__]
        scope, codes = function.__globals__, [function.__code__]
        for code in () if _is_machinery(scope.get("__name__")) else codes:
            codes += [each for each in code.co_consts if isinstance(each, type(code))]
            for name in scope.keys() & code.co_names:
                self._globals.append((scope, name, scope[name]))
                variables.append(scope[name])
        for variable in variables:
            self._variables.append((variable, self._saved(variable)))

    def restore(self) -> None:
        for variable, saved in self._variables:
            held = (each for owner, contents in saved for each in (owner, *contents))
            did_hold = any(isinstance(each, torch.Tensor | torch.nn.Module) for each in held)
            if did_hold or (saved and _holds_tensors(variable)):
                self._objects += saved
        for owner, contents in self._objects:
            _put_back(owner, contents)
        for scope, name, old in reversed(self._globals):
            if scope.get(name) is not old and _holds_tensors([old, scope.get(name)]):
                scope[name] = old
