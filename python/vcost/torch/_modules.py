"""Which module each operator belongs to, in the forward pass and in the backward one."""

from __future__ import annotations

import bisect
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch.nn.modules.module import register_module_forward_hook, register_module_forward_pre_hook


class Modules:
    """`meet` is called with each module before it first runs."""

    def __init__(self, meet: Callable[[Any], None]) -> None:
        self._meet = meet
        self._paths: dict[int, tuple[Any, str]] = {}
        self._stack = [""]
        # Autograd numbers its nodes as the forward pass makes them.
        self._first_nodes: list[int] = []
        self._owners: list[str] = []
        self._thread = threading.get_ident()

    @contextmanager
    def following(self) -> Iterator[None]:
        with (
            register_module_forward_pre_hook(self._enter),
            register_module_forward_hook(self._leave, always_call=True),
        ):
            yield

    def current(self) -> str:
        node = torch._C._current_autograd_node()
        if node is None or self._stack[-1]:
            return self._stack[-1]
        at = bisect.bisect_right(self._first_nodes, node._sequence_nr())
        return self._owners[at - 1] if 0 < at < len(self._owners) else ""

    def add(self, root: Any) -> None:
        """The first module that is met has no name. A later one has that of its class."""
        if id(root) in self._paths:
            return
        prefix = self._stack[-1] or (type(root).__name__ if self._paths else "")
        for path, module in root.named_modules(prefix=prefix):
            if id(module) not in self._paths:
                self._paths[id(module)] = (module, path)
                self._meet(module)

    @contextmanager
    def within(self, path: str) -> Iterator[None]:
        self._change([*self._stack, path])
        try:
            yield
        finally:
            self._change(self._stack[:-1])

    def _change(self, stack: list[str]) -> None:
        self._stack = stack
        self._first_nodes.append(torch.autograd._get_sequence_nr())
        self._owners.append(stack[-1])

    def _enter(self, module: Any, *_: Any) -> None:
        if threading.get_ident() == self._thread:
            self.add(module)
            self._change([*self._stack, self._paths[id(module)][1]])

    def _leave(self, *_: Any) -> None:
        if threading.get_ident() == self._thread:
            self._change(self._stack[:-1] or [""])
