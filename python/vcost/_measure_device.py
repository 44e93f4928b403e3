"""Runs and times kernels through PyTorch, for `vcost.measure`."""

from __future__ import annotations

import itertools
import math
import os
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from ._measure_plan import BYTES, Kernel

# The calls of a kernel differ only in which copy of its operands they read.
Calls = list[Callable[[], object]]

_COPIES_OF_WEIGHTS = 6
_MOST_COPIES = 64
_USUAL_CACHE_BYTES = 1 << 25  # For a device that does not say.
_SAMPLES = 7
# One sample runs the kernel back to back for about this long, which hides the cost of starting it.
_SAMPLE_SECONDS = 1e-3
_MOST_CALLS_IN_SAMPLE = 240
# The remaining backend of attention is several kernels.
_FUSED = [SDPBackend.FLASH_ATTENTION, SDPBackend.CUDNN_ATTENTION, SDPBackend.EFFICIENT_ATTENTION]


class Device:
    """A GPU that PyTorch calls "cuda", as it does AMD's too, or the CPU."""

    def __init__(self, name: str | None, seed: int) -> None:
        self._device = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
        if self._device.type not in ("cuda", "cpu"):
            raise ValueError(f"--device is {name!r}, but it must be cpu, cuda or cuda:N")
        self.is_gpu: bool = self._device.type == "cuda"
        self.software = f"PyTorch {torch.__version__}"
        self.properties: Any = None
        self.name = self.architecture = "cpu"
        self.types = ["f32"]
        if self.is_gpu:
            self._describe_gpu(self._device.index or 0)
        else:
            self.cores: int = torch.get_num_threads()
            self.memory_bytes: int = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
            self.most_bytes = min(self.memory_bytes // 16, 1 << 28)
        self.cache_bytes: int = getattr(self.properties, "L2_cache_size", 0) or _USUAL_CACHE_BYTES
        # Before PyTorch 2.9, and on a CPU, an RMS norm is several kernels.
        self.fuses_rms_norm = self.is_gpu and torch.__version__ >= "2.9"
        torch.manual_seed(seed)

    def _describe_gpu(self, index: int) -> None:
        if index >= torch.cuda.device_count():
            raise ValueError(f"PyTorch sees {torch.cuda.device_count()} GPUs, so no cuda:{index}")
        self._device = torch.device("cuda", index)
        torch.cuda.set_device(index)
        gpu = self.properties = torch.cuda.get_device_properties(index)
        self.name = gpu.name
        self.cores = gpu.multi_processor_count
        self.memory_bytes = gpu.total_memory
        # The rest of what is free is for workspaces, copies of weights and wider results.
        self.most_bytes = min(torch.cuda.mem_get_info(index)[0] // 8, 1 << 32)
        if torch.version.hip:
            self.architecture = gpu.gcnArchName.split(":")[0]
            self.types = ["bf16", "f16", "f32", "f8", "s8"]
        else:
            capability = 10 * gpu.major + gpu.minor
            self.architecture = f"sm_{capability}"
            since = {"bf16": 80, "f16": 0, "tf32": 80, "f32": 0, "f8": 89, "s8": 80}
            self.types = [type for type, first in since.items() if capability >= first]
        torch.backends.cudnn.benchmark = True
        # Libraries keep a workspace for each stream, so one serves all warm-ups and captures.
        self._stream = torch.cuda.Stream()

    def seconds(self, kernel: Kernel) -> float:
        """The median time of one call among others. Raises RuntimeError if it cannot run."""
        if self.is_gpu:
            torch.backends.cuda.matmul.allow_tf32 = kernel.type == "tf32"
            torch.backends.cudnn.allow_tf32 = kernel.type == "tf32"
        with torch.no_grad(), sdpa_kernel(_FUSED):
            calls = getattr(self, f"_{kernel.family.lower()}")(kernel)
            return self._time_on_gpu(calls) if self.is_gpu else _time_on_cpu(calls)

    def recover(self) -> None:
        """Frees what a failed kernel held. Raises RuntimeError if the device is beyond use."""
        if self.is_gpu:
            torch.cuda.synchronize()
            torch.cuda.empty_cache()

    def _time_on_gpu(self, calls: Calls) -> float:
        """Replays of a CUDA graph leave out the host's time."""
        torch.cuda.synchronize()
        with torch.cuda.stream(self._stream):
            _repeat(calls, len(calls) + 1)  # Loading and tuning cannot be captured.
            rough = _between_events(self._captured(calls, len(calls)).replay)[0] / len(calls)
            count = _calls_in_sample(calls, rough)
            graph = self._captured(calls, count)
            # The first replays upload the graph, and wake a card that was idle.
            samples = _between_events(graph.replay, 2 * _SAMPLES)[_SAMPLES:]
        return statistics.median(samples) / count

    def _captured(self, calls: Calls, count: int) -> Any:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=self._stream):
            _repeat(calls, count)
        return graph

    def _random(self, type: str, *shape: int) -> Any:
        """Zeros would draw less power, and so run at a higher clock."""
        if type == "s8":
            return torch.randint(-127, 128, shape, dtype=torch.int8, device=self._device)
        if type == "f8":
            name = "float8_e4m3fnuz" if self.architecture == "gfx942" else "float8_e4m3fn"
            return self._random("f16", *shape).to(getattr(torch, name))
        dtype = {"f16": torch.float16, "bf16": torch.bfloat16}.get(type, torch.float32)
        return torch.empty(shape, dtype=dtype, device=self._device).uniform_(-1, 1)

    def _in_turn(self, kernel: Kernel, run: Callable[..., object], *operands: Any) -> Calls:
        """With copies enough to overflow the cache, whose speed one copy would measure."""
        copies = min(_MOST_COPIES, math.ceil(2 * self.cache_bytes / kernel.bytes))
        others = [[each.clone() for each in operands] for _ in range(copies - 1)]
        return [partial(run, *each) for each in (operands, *others)]

    def _matmul(self, kernel: Kernel) -> Calls:
        m, n, k = (kernel.fields[name] for name in "mnk")
        copies = min(_COPIES_OF_WEIGHTS, self.most_bytes // (n * k * BYTES[kernel.type]))
        x = self._random(kernel.type, m, k)
        # As a linear layer keeps them, and as the 8-bit products require.
        weights = [self._random(kernel.type, n, k).t() for _ in range(max(1, copies))]
        if kernel.type == "f8":
            one = torch.ones((), dtype=torch.float32, device=self._device)
            scaled = partial(torch._scaled_mm, scale_a=one, scale_b=one, out_dtype=torch.bfloat16)
            return [partial(scaled, x, w) for w in weights]
        if kernel.type == "s8":
            return [partial(torch._int_mm, x, w) for w in weights]
        out = x.new_empty(m, n)
        return [partial(torch.mm, x, w, out=out) for w in weights]

    def _attention(self, kernel: Kernel) -> Calls:
        fields = kernel.fields
        batch, groups, size = fields["batch"], fields["kvHeads"], fields["headSize"]
        # A decode kernel takes the heads that share keys as its rows. In a prefill, none do.
        q = self._random(
            kernel.type, batch, groups, fields["queries"] * fields["heads"] // groups, size
        )
        k, v = (self._random(kernel.type, batch, groups, fields["keys"], size) for _ in "kv")
        attend = partial(functional.scaled_dot_product_attention, is_causal=fields["causal"])
        if fields["queries"] > 1:
            return [partial(attend, q, k, v)]
        return self._in_turn(kernel, attend, q, k, v)

    def _conv(self, kernel: Kernel) -> Calls:
        fields = kernel.fields
        x = self._random(kernel.type, fields["batch"], fields["inChannels"], *fields["field"])
        w = self._random(
            kernel.type, fields["outChannels"], fields["inChannels"], *fields["kernel"]
        )
        if kernel.type != "f32":  # Matrix units would otherwise need kernels to change the layout.
            x, w = (each.contiguous(memory_format=torch.channels_last) for each in (x, w))
        stride, padding = fields["stride"][0], fields["paddingLower"][0]
        return [partial(functional.conv2d, x, w, stride=stride, padding=padding)]

    def _map(self, kernel: Kernel) -> Calls:
        x = self._random(kernel.type, kernel.fields["elements"])
        out = torch.empty_like(x)
        if kernel.op == "gelu":
            return self._in_turn(kernel, lambda x, out: functional.gelu(x, out=out), x, out)
        if kernel.op == "relu":
            return self._in_turn(kernel, lambda x, out: torch.clamp_min(x, 0, out=out), x, out)
        y = self._random(kernel.type, kernel.fields["elements"])
        op = getattr(torch, kernel.op)
        return self._in_turn(kernel, lambda x, y, out: op(x, y, out=out), x, y, out)

    def _rows(self, kernel: Kernel) -> Calls:
        columns = kernel.fields["columns"]
        x = self._random(kernel.type, kernel.fields["rows"], columns)
        weight, bias = self._random(kernel.type, columns), self._random(kernel.type, columns)
        if kernel.op == "softmax":
            return self._in_turn(kernel, lambda x: torch.softmax(x, -1), x)
        if kernel.op == "rmsnorm":
            return self._in_turn(
                kernel, lambda x: functional.rms_norm(x, [columns], weight, 1e-5), x
            )
        return self._in_turn(kernel, lambda x: functional.layer_norm(x, [columns], weight, bias), x)


def _repeat(calls: Calls, count: int) -> None:
    for i in range(count):
        calls[i % len(calls)]()


def _calls_in_sample(calls: Calls, seconds: float) -> int:
    wanted = min(_SAMPLE_SECONDS / max(seconds, 1e-9), _MOST_CALLS_IN_SAMPLE)
    return len(calls) * math.ceil(wanted / len(calls))


def _between_events(run: Callable[[], object], times: int = 1) -> list[float]:
    """The device's seconds for each run. All are queued at once, so it never waits for the host."""
    events = [torch.cuda.Event(enable_timing=True) for _ in range(times + 1)]
    run()
    events[0].record()
    for event in events[1:]:
        run()
        event.record()
    events[-1].synchronize()
    return [events[i].elapsed_time(events[i + 1]) / 1e3 for i in range(times)]


def _time_on_cpu(calls: Calls) -> float:
    """This thread takes its share of each kernel, and its clock stops while it has no core."""

    turns = itertools.cycle(calls)

    def sample(count: int) -> float:
        start = time.thread_time()
        for call in itertools.islice(turns, count):
            call()
        return (time.thread_time() - start) / count

    sample(1)
    count = _calls_in_sample(calls[:1], sample(1))
    return statistics.median(sample(count) for _ in range(_SAMPLES))
