"""Turns each aten operator that runs into a layer of a graph."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode, is_traceable_wrapper_subclass
from torch.utils._pytree import tree_map_only

from .._error import Error
from .._graph import Graph
from .._native import Value
from . import _known
from ._aten import Traits, traits_of
from ._call import Call, Rule
from ._storages import Storages
from ._tensors import META, Tensor, fills_storage, tensors_in, type_of

# Their rules would count too few products for complex numbers.
_REAL_ONLY = ("convolution", "_convolution", "convolution_backward", "linalg_solve_triangular")
_FAKE = torch._C._TorchDispatchModeKey.FAKE


class Recorder(TorchDispatchMode):  # type: ignore[misc]
    """All that it sees runs on the meta device. `adopt` gives a meta tensor for any other."""

    def __init__(self, graph: Graph) -> None:
        super().__init__()
        self.graph = graph
        self.storages = Storages(graph)
        self.call = Call(graph, self.storages, self._next_kernel)
        self.adopt: Callable[[Tensor], Tensor] = self._as_input
        self.module: Callable[[], str] = str
        self.is_paused = False
        self._layers = 0
        self._open: list[str] = []  # The operators in progress. The first names the layer.
        self._is_in_kernel = False

    def _as_input(self, tensor: Tensor) -> Tensor:
        self.storages.add(tensor, "input")
        return tensor

    def __torch_dispatch__(
        self, op: Any, types: Any, args: Sequence[Any] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        with torch._C.DisableTorchFunction():
            if torch._C._get_dispatch_mode(_FAKE) is not None:  # PyTorch only works out shapes.
                return op(*args, **(kwargs or {}))
            return self._dispatch(op, types, args, kwargs or {})

    def _dispatch(self, op: Any, types: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        traits = traits_of(op)
        tensors = tensors_in([*args, *kwargs.values()])
        if types and any(map(is_traceable_wrapper_subclass, tensors)):
            return NotImplemented  # Such as a DTensor, which says what one device runs.
        if traits.name == "lift_fresh":
            return self._literal(args[0])
        if any(self.storages.find(tensor) is None for tensor in tensors):
            args, kwargs = tree_map_only(torch.Tensor, self._ours, (args, kwargs))
            tensors = tensors_in([*args, *kwargs.values()])
        if traits.is_view:
            result = op(*args, **kwargs)
            if traits.name == "resize":
                self.storages.add(result)
            return result
        if traits.is_composite:
            with self:
                return op._op_dk(torch._C.DispatchKey.CompositeImplicitAutograd, *args, **kwargs)
        if op is torch.ops.aten.index.Tensor and any(map(_known.is_mask, args[1])):
            with self:
                return _known.index_by_masks(*args)
        if "device" in kwargs or (not tensors and _takes_device(op)):
            kwargs = {**kwargs, "device": META}
        if kwargs.get("pin_memory"):
            kwargs = {**kwargs, "pin_memory": False}
        if traits.name == "_to_copy" and _changes_nothing(args[0], kwargs):
            return args[0].detach()
        return self._run(op, traits, args, kwargs, tensors)

    def _ours(self, tensor: Tensor) -> Tensor:
        return tensor if self.storages.find(tensor) else self.adopt(tensor)

    def _literal(self, tensor: Tensor) -> Tensor:
        """The numbers that a program itself lists are known, real ones too."""
        ours = self._ours(tensor)
        storage = self.storages.find(ours)
        if storage is not None and not tensor.is_meta and _known.may_be_known(tensor):
            _known.remember(storage, ours, tensor)
        return ours

    def _run(
        self,
        op: Any,
        traits: Traits,
        args: Sequence[Any],
        kwargs: dict[str, Any],
        tensors: list[Tensor],
    ) -> Any:
        storages = self.storages
        is_known = not traits.is_collective and all(
            (storage := storages.find(tensor)) is not None and storage.known is not None
            for tensor in tensors
        )
        result = _known.run_without_data(storages, op, args, kwargs)
        results = results_of(traits, args, kwargs, result)
        made = [tensor for tensor in results if tensor is not None]
        is_known = is_known and all(map(_known.may_be_known, made))
        if is_known and made and "empty" not in traits.name:
            is_known = self._compute(op, traits, args, kwargs, made)
            if is_known and all(tensor.numel() == 1 and fills_storage(tensor) for tensor in made):
                for tensor in made:  # The host computes such a number.
                    storage = storages.find(tensor) or storages.add(tensor)
                    storage.whole, storage.views = None, {}
                return result
        if not self.is_paused and any(tensor.numel() for tensor in made):
            self.record(op, args, kwargs, results)
        for tensor in made:
            storage = storages.find(tensor) or storages.add(tensor)
            storage.known = storage.known if is_known or not traits.writes else None
        return result

    def _compute(
        self, op: Any, traits: Traits, args: Any, kwargs: dict[str, Any], made: list[Tensor]
    ) -> bool:
        """Works out the results on the host. A lone random number takes its median."""
        if traits.is_random:
            if traits.name != "rand":
                return False
            found = [torch.tensor(0.5, device="cpu")]
        elif op.namespace not in ("aten", "prims"):
            return False
        else:
            try:
                found = tensors_in([_known.run_on_host(self.storages, op, args, kwargs)])
            except (RuntimeError, IndexError, Error):
                return False
        for tensor, elements in zip([] if traits.writes else made, found, strict=False):
            storage = self.storages.find(tensor) or self.storages.add(tensor)
            _known.remember(storage, tensor, elements)
        return True

    def record(
        self, op: Any, args: Sequence[Any], kwargs: dict[str, Any], results: Sequence[Tensor]
    ) -> None:
        """Adds a call whose results exist already."""
        traits = traits_of(op)
        rule = None if self.graph._native.knows(traits.title) else traits.rule
        if traits.name in _REAL_ONLY and args[0].is_complex():
            rule = None
        is_decomposed = traits.rule is None and traits.decomposition is not None
        is_decomposed = is_decomposed and not self.graph._native.knows(traits.title)
        is_decomposed = is_decomposed and str(op) not in self._open
        with self.layer(traits.title, str(op) if is_decomposed else ""):
            if rule is not None:
                self._apply(op, traits, rule, args, kwargs, results)
            elif not (is_decomposed and self._decompose(traits, args, kwargs, results)):
                self._write(results, self._unknown(op, traits, args, kwargs, results))
        self.call.fuses = False
        self.call.out = ()  # Autograd copies a gradient to which anything else refers.

    @contextmanager
    def layer(self, title: str, note: str = "") -> Iterator[None]:
        """All that runs in the block is one layer, unless a layer is open already."""
        self._open.append(note if self._open else title)
        if len(self._open) == 1:
            self._begin()
            self._open.append(note)
            depth = 0
        else:
            depth = len(self._open) - 1
        try:
            yield
        finally:
            del self._open[depth:]
            if not depth:
                self.graph._native.end(())

    def _begin(self) -> None:
        title, path = self._open[0], self.module()
        name = f"{title.rpartition('.')[2]}_{self._layers}"
        self._layers += 1
        self.graph._native.named(f"{path}.{name}" if path else name)
        self.graph._native.begin_layer(title)

    def _next_kernel(self) -> None:
        """A runtime runs the passes of one layer as one kernel, so this begins another."""
        if not self._is_in_kernel:
            self.graph._native.end(())
            self._begin()

    def _apply(
        self,
        op: Any,
        traits: Traits,
        rule: Rule,
        args: Sequence[Any],
        kwargs: dict[str, Any],
        results: Sequence[Tensor],
    ) -> None:
        call = self.call
        call.op, call.name, call.out, call.fuses = op, traits.name, results, traits.fuses
        kwargs = {k: v for k, v in kwargs.items() if all(k != name for _, name in traits.writes)}
        if traits.is_collective or not traits.writes or all(map(fills_storage, results)):
            self._write(results, rule(call, *args, **kwargs))
            return
        self._is_in_kernel = True  # It writes straight into its part of a larger tensor.
        try:
            with self.graph.kernel():
                self._write(results, rule(call, *args, **kwargs))
        finally:
            self._is_in_kernel = False

    def _write(
        self, results: Sequence[Tensor], values: Value | Sequence[Value | None] | None
    ) -> None:
        listed = [values] if isinstance(values, Value) or values is None else values
        for tensor, value in zip(results, listed, strict=False):
            if tensor is not None and value is not None:
                self.storages.write(tensor, self.call.fitted(value, tensor))

    def _decompose(
        self, traits: Traits, args: Sequence[Any], kwargs: dict[str, Any], results: Sequence[Tensor]
    ) -> bool:
        with self:
            given = traits.decomposition(*args, **kwargs)
        if given is NotImplemented:
            return False
        if not traits.writes:
            parts = given if isinstance(given, list | tuple) else [given]
            self._write(results, [self.call.optional(part) for part in parts])
        return True

    def _unknown(
        self,
        op: Any,
        traits: Traits,
        args: Sequence[Any],
        kwargs: dict[str, Any],
        results: Sequence[Tensor],
    ) -> list[Value | None]:
        """Tensors are its operands, and its other arguments are attributes."""
        tensors = tensors_in([*args, *kwargs.values()])
        operands = [self.call(tensor) for tensor in tensors]
        made = [(list(t.shape), type_of(t)) for t in results if t is not None]
        values = iter(
            self.graph._apply_unknown(traits.title, operands, made, _attributes(op, args, kwargs))
        )
        return [None if tensor is None else next(values) for tensor in results]


def _attributes(op: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
    def is_plain(value: object) -> bool:
        if isinstance(value, list | tuple):
            return all(isinstance(each, int) and not isinstance(each, bool) for each in value)
        return isinstance(value, int | float | str)

    given = {
        argument.name: args[at]
        if at < len(args)
        else kwargs.get(argument.name, argument.default_value)
        for at, argument in enumerate(op._schema.arguments)
    }
    return {name: value for name, value in given.items() if is_plain(value)}


def _takes_device(op: Any) -> bool:
    return any(argument.name == "device" for argument in op._schema.arguments)


def _changes_nothing(x: Tensor, kwargs: dict[str, Any]) -> bool:
    """Whether a copy only moves a tensor to where, in a capture, it is already."""
    is_kept = kwargs.get("memory_format") in (None, torch.preserve_format)
    return "device" in kwargs and is_kept and kwargs.get("dtype") in (None, x.dtype)


def results_of(
    traits: Traits, args: Sequence[Any], kwargs: Mapping[str, Any], result: Any
) -> list[Tensor]:
    """What it returns, or else what it writes. An optional one that is left out is None."""
    if traits.is_collective and traits.title.startswith("c10d."):
        return tensors_in(args[:1])
    if result is None:
        return tensors_in(
            args[at] if at < len(args) else kwargs.get(name) for at, name in traits.writes
        )
    if not isinstance(result, list | tuple):
        return tensors_in([result])
    return [t for each in result for t in ([None] if each is None else tensors_in([each]))]
