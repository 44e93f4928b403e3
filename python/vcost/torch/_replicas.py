"""DistributedDataParallel, whose own hooks lie on the real weights and so see no capture."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock

import torch
from torch.nn.parallel import DistributedDataParallel

from ._tensors import Tensor


class _Buckets:
    """Sums gradients over the replicas as they become ready, a bucket at a time."""

    def __init__(self, wrapper: Any) -> None:
        self._wrapper = wrapper
        self._ready: list[Tensor] = []
        self._sums = False
        self._is_watching = False

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        if not self._is_watching:
            self._is_watching = True
            for weight in self._wrapper.module.parameters():
                if weight.requires_grad:
                    weight.register_post_accumulate_grad_hook(self._add)
        self._sums = self._wrapper.require_backward_grad_sync
        return self._wrapper.module(*args, **kwargs)

    def _add(self, weight: Tensor) -> None:
        if not self._sums:
            return
        if not self._ready:
            torch.autograd.Variable._execution_engine.queue_callback(self._sum)
        self._ready.append(weight.grad)
        if sum(gradient.nbytes for gradient in self._ready) >= self._wrapper.bucket_bytes_cap:
            self._sum()

    def _sum(self) -> None:
        if self._ready:
            group = self._wrapper.process_group
            torch.ops._c10d_functional.all_reduce_coalesced_(self._ready, "avg", group.group_name)
        self._ready = []


@contextmanager
def summing_gradients() -> Iterator[None]:
    own, thread = DistributedDataParallel.forward, threading.get_ident()
    buckets: dict[Any, _Buckets] = {}

    def forward(wrapper: Any, *args: Any, **kwargs: Any) -> Any:
        if threading.get_ident() != thread:
            return own(wrapper, *args, **kwargs)
        return buckets.setdefault(wrapper, _Buckets(wrapper)).forward(*args, **kwargs)

    with mock.patch.object(DistributedDataParallel, "forward", forward):
        yield
