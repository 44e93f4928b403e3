"""Keeps a capture away from the user's tensors, modules and optimisers."""

from __future__ import annotations

import inspect
import sys
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from unittest import mock

import torch
from torch._functorch import eager_transforms, vmap
from torch._subclasses import FakeTensor
from torch.optim.optimizer import (
    register_optimizer_step_post_hook,
    register_optimizer_step_pre_hook,
)
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import _disable_current_modes, is_traceable_wrapper_subclass
from torch.utils._pytree import tree_map_only

from .._error import Error
from . import _known
from ._recorder import Recorder
from ._snapshot import Snapshot
from ._tensors import META, Tensor, concrete, place_of, storage_of

_STAY = {torch.Tensor.cuda, torch.Tensor.cpu, torch.Tensor.pin_memory}
# With this, transformers reads the tokens only to warn.
_PADDING_WARNING = "warn_if_padding_and_no_attention_mask"
_ADAFACTOR = "torch.optim._adafactor"
_READ = {torch.Tensor.tolist, torch.Tensor.numpy, torch.Tensor.__array__}
_FROM_PYTHON = {torch.tensor, torch.as_tensor, torch.asarray, torch.Tensor.new_tensor}
# A GradScaler lends these to a fused optimiser for one step.
_OF_SCALER = ("grad_scale", "found_inf")
_SHARDED = (
    "a module under FSDP cannot be captured; capture its forward pass before it is sharded, and "
    'cost that with train=True, replicas=N and shard="weights"'
)
_INDEX = {torch.Tensor.__getitem__, torch.Tensor.__setitem__}


def _lists_numbers(index: object) -> bool:
    """PyTorch would make its tensor on the meta device, where the numbers are lost."""
    return isinstance(index, list) and bool(index) and all(isinstance(each, int) for each in index)


class StandIns(TorchFunctionMode):  # type: ignore[misc]
    """Each tensor from outside has a twin on the meta device, which takes its place in any call.

    Autograd sees only the twins, so gradients and updates are theirs.
    """

    def __init__(self, recorder: Recorder) -> None:
        super().__init__()
        self._recorder = recorder
        self._storages = recorder.storages
        self._twins: dict[int, tuple[Tensor, Tensor]] = {}
        self._memories: dict[tuple[object, ...], Tensor] = {}
        self._optimizers: set[int] = set()
        self._stepped: dict[int, list[Tensor]] = {}  # By optimiser, the gradients of its last step.
        self._snapshot = Snapshot()
        self._thread = threading.get_ident()
        recorder.adopt = self.twin

    @contextmanager
    def standing_in(self, *reached: object) -> Iterator[None]:
        self._snapshot.keep(*reached)
        try:
            with (
                register_optimizer_step_pre_hook(self._before_step),
                register_optimizer_step_post_hook(self._after_step),
                self._wrapping_twins(eager_transforms, "_wrap_for_grad"),
                self._wrapping_twins(vmap, "_add_batch_dim"),
                self,
            ):
                yield
        finally:
            self._snapshot.restore()

    def _wrapping_twins(self, module: Any, name: str) -> Any:
        """torch.func wraps its operands where no mode sees it."""
        own = getattr(module, name)

        def wrap(tensor: Tensor, *more: Any) -> Tensor:
            return own(
                self.twin(tensor) if threading.get_ident() == self._thread else tensor, *more
            )

        return mock.patch.object(module, name, wrap)

    def gradients(self) -> list[Tensor]:
        """Those that are left, and those that lasted through an optimiser's whole step."""
        left = [twin.grad for _, twin in self._twins.values() if twin.grad is not None]
        return left + [gradient for each in self._stepped.values() for gradient in each]

    def _after_step(self, optimizer: Any, *_: Any) -> None:
        is_in_backward = torch._C._current_autograd_node() is not None  # To free them early.
        if threading.get_ident() == self._thread and not is_in_backward:
            weights = (weight for group in optimizer.param_groups for weight in group["params"])
            self._stepped[id(optimizer)] = [w.grad for w in weights if w.grad is not None]

    def twin(self, tensor: Tensor, origin: str = "input", *, is_ones: bool = False) -> Tensor:
        known = self._twins.get(id(tensor))
        if known is not None:
            return known[1]
        with torch._C.DisableTorchFunction():
            if not torch._C._has_storage(tensor):  # Such as the wrappers of torch.func.
                return tensor
            if tensor.is_nested:
                raise Error("bad-input", "a nested tensor cannot be captured; pad it")
            if type(tensor).__name__ == "CausalBias":
                raise Error("bad-input", "a CausalBias cannot be captured; give a boolean mask")
            is_wrapper = type(tensor) is not torch.Tensor and is_traceable_wrapper_subclass(tensor)
            if not is_wrapper and self._storages.find(tensor) is not None:
                return tensor
            if is_wrapper and not isinstance(tensor, torch.nn.Parameter):
                return tensor
            with (
                _disable_current_modes(),
                torch._C._DisableFuncTorch(),
                torch.inference_mode(False),
                torch.no_grad(),
            ):
                is_parameter = isinstance(tensor, torch.nn.Parameter)
                twin = self._meta(tensor, "weight" if is_parameter else origin, is_ones)
                if is_parameter:
                    twin = torch.nn.Parameter(twin, tensor.requires_grad)
                twin.requires_grad = tensor.requires_grad
                if not is_wrapper and not isinstance(tensor, FakeTensor):
                    twin.__dict__.update(vars(tensor))
                if tensor.is_leaf and tensor.grad is not None:
                    twin.grad = self._meta(tensor.grad, "state", False)
        self._twins[id(tensor)] = (tensor, twin)
        self._twins[id(twin)] = (twin, twin)
        return twin

    def _meta(self, tensor: Tensor, origin: str, is_ones: bool) -> Tensor:
        if is_traceable_wrapper_subclass(tensor):
            names, context = tensor.__tensor_flatten__()
            parts = {name: getattr(tensor, name) for name in names}
            for name, part in parts.items():
                if isinstance(part, torch.Tensor):
                    parts[name] = self._meta(part, origin, False)
            return tensor.__tensor_unflatten__(parts, context, tensor.shape, tensor.stride())
        place = (storage_of(tensor), *map(str, place_of(tensor)))
        if place not in self._memories:  # Tied weights may be two objects.
            meta = self._memories[place] = torch.empty_like(concrete(tensor))
            storage = self._storages.add(meta, origin)
            has_data = not tensor.is_meta and not isinstance(tensor, FakeTensor)
            is_data = isinstance(tensor, torch.nn.Parameter) or (
                tensor.dim() != 0 and tensor.is_floating_point()
            )
            if is_ones and not has_data and tensor.numel() <= 1 << 22:
                _known.remember(storage, meta, torch.ones((), device="cpu"))
            elif has_data and not is_data and _known.may_be_known(tensor):
                _known.remember(storage, meta, tensor.detach())
        return self._memories[place].detach()

    def _swapped(self, value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            return self.twin(value)
        if type(value) in (list, tuple):
            return type(value)(map(self._swapped, value))
        return META if isinstance(value, torch.device) else value

    def __torch_function__(
        self, function: Any, _: Any, args: Sequence[Any] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        args = [self._swapped(arg) for arg in args]
        kwargs = {name: self._swapped(value) for name, value in kwargs.items()} if kwargs else {}
        if function in _STAY:
            return args[0]
        if function in _READ:
            with _disable_current_modes():
                elements = _known.on_host(self._storages.find(args[0]), args[0]).clone()
                return function(elements, *args[1:], **kwargs)
        if function in _INDEX:
            parts = args[1] if isinstance(args[1], tuple) else (args[1],)
            if any(map(_lists_numbers, parts)):
                args[1] = tuple(
                    torch.tensor(p, device="cpu") if _lists_numbers(p) else p for p in parts
                )
        if function is torch.Tensor.to and args[1:] and isinstance(args[1], str | int):
            args[1] = META
        if function is torch._amp_foreach_non_finite_check_and_unscale_:
            return torch._foreach_mul_(args[0], args[2])  # The same pass, which finds no overflow.
        if (
            function is torch.Tensor.item
            and sys._getframe(1).f_globals.get("__name__") == _ADAFACTOR
        ):
            return 1.0  # It reads norms only to scale its update.
        if function in _FROM_PYTHON:  # Its data is read on the host, where it stays known.
            kwargs["device"] = "cpu"
        elif kwargs.get("device") is not None:
            kwargs["device"] = META
        return function(*args, **kwargs)

    def enter(self, module: Any) -> None:
        """Lends a module twins, which its own autograd functions need, until the capture ends."""
        if any(
            kind.__module__.startswith("torch.distributed.fsdp") for kind in type(module).__mro__
        ):
            raise Error("bad-input", _SHARDED)
        self._snapshot.keep(module, inspect.getattr_static(module, "forward", None))
        members = vars(module)
        if hasattr(module, _PADDING_WARNING):
            members[_PADDING_WARNING] = lambda *_, **__: None
        for key in ("_parameters", "_buffers"):
            if isinstance(members.get(key), dict):  # TorchScript's are not.
                own = members[key].items()
                members[key] = {name: t if t is None else self.twin(t, "weight") for name, t in own}

    def _before_step(self, optimizer: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        if id(optimizer) in self._optimizers or threading.get_ident() != self._thread:
            return None
        self._optimizers.add(id(optimizer))
        closure = args[1] if args[1:] else kwargs.get("closure")
        if callable(closure):  # Only a weight with a gradient gets a state.
            with torch.enable_grad():
                loss = closure()
            args, kwargs = args[:1], {**kwargs, "closure": lambda: loss}
        self._warm_up(optimizer, args, kwargs)
        return args, kwargs

    def _warm_up(self, optimizer: Any, args: Any, kwargs: dict[str, Any]) -> None:
        """Makes the step one of a run in progress on a GPU: not the first, and of many tensors."""
        members = vars(optimizer)
        lent = {name: members.pop(name) for name in _OF_SCALER if name in members}
        self._snapshot.keep(optimizer)
        optimizer.param_groups = [dict(group) for group in optimizer.param_groups]
        states = list(optimizer.state.values())
        with torch._C.DisableTorchFunction():  # A count of steps may lie on the meta device.
            states = tree_map_only(
                torch.Tensor, lambda t: self.twin(t, is_ones=not t.dim()), states
            )
        optimizer.state = defaultdict(
            dict, zip(map(self.twin, optimizer.state), states, strict=True)
        )
        for group in optimizer.param_groups:
            group["params"] = [self.twin(parameter, "weight") for parameter in group["params"]]
            group["is_fused"] = group.get("fused")
            if "foreach" in group and (group["foreach"] is None or group["is_fused"]):
                group["foreach"] = not isinstance(optimizer, torch.optim.Adafactor)
            group.update({key: False for key in ("fused", "capturable") if key in group})
        self._recorder.is_paused = True
        try:
            type(optimizer).step(*args, **kwargs)
        finally:
            self._recorder.is_paused = False
        members.update(lent)
        for group in optimizer.param_groups:
            if group["is_fused"]:
                group.update(fused=True, foreach=False)
        for state in optimizer.state.values():
            for tensor in state.values():
                if isinstance(tensor, torch.Tensor):
                    self._as_state(tensor)

    def _as_state(self, tensor: Tensor) -> None:
        storage = self._storages.find(getattr(tensor, "_local_tensor", tensor))
        if storage is not None:
            storage.origin = "state"
