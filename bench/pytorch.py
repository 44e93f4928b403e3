"""Times vcost.torch against PyTorch's own tools, in one run. It needs torch and transformers."""

import itertools
import time
import warnings
from collections.abc import Callable
from typing import Any
from unittest import mock

import torch
import transformers
from torch.utils import _runtime_estimation as roofline
from torch.utils.flop_counter import FlopCounterMode

import vcost
import vcost.torch

MM = torch.ops.aten.mm.default


def least_seconds(work: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(5))


def report(name: str, ours: float, theirs: float, goal: float | None) -> None:
    verdict = (
        "" if goal is None else f", goal {goal}: {'met' if ours <= goal * theirs else 'missed'}"
    )
    print(f"{name}: {1e6 * ours:.1f} us, {ours / theirs:.2f} of PyTorch's{verdict}")


def product(m: int) -> tuple[list[Any], Any]:
    a, b, out = (
        torch.empty(s, dtype=torch.bfloat16, device="meta")
        for s in [(m, 4096), (4096, 1024), (m, 1024)]
    )
    return [a, b], out


def time_calls() -> None:
    def ours(calls: list[Any]) -> None:
        for args, out in calls:
            vcost.torch.estimate(MM, args, None, out)

    def theirs() -> None:
        for args, out in rounds[0]:
            flat = torch.utils._pytree.tree_leaves((args, {})), torch.utils._pytree.tree_leaves(out)
            compute = roofline.get_compute_time(MM._overloadpacket, args, {}, out, {out.dtype})
            max(compute, roofline.get_transfer_time(*flat))

    count, rows = 2000, itertools.count(1)
    rounds = [[product(next(rows)) for _ in range(count)] for _ in range(5)]
    # Its two rates would need a GPU.
    with mock.patch.multiple(
        roofline, get_device_tflops=lambda _: 989, get_gpu_dram_gbps=lambda: 3350
    ):
        peer = least_seconds(theirs) / count
    unseen = iter(rounds)
    report("A new matmul", least_seconds(lambda: ours(next(unseen))) / count, peer, 0.25)
    report("One seen before", least_seconds(lambda: ours(rounds[0])) / count, peer, 0.25)


def time_capture() -> None:
    config = transformers.LlamaConfig(
        intermediate_size=14336, num_key_value_heads=8, vocab_size=128256
    )
    with torch.device("meta"):
        model, tokens = (
            transformers.LlamaForCausalLM(config).bfloat16(),
            torch.zeros(1, 2048, dtype=torch.long),
        )

    def count() -> None:
        with FlopCounterMode(display=False):
            model(tokens)

    with torch.no_grad():
        ours = least_seconds(lambda: vcost.model(vcost.torch.capture(model, tokens)))
        report("Llama 3 8B, captured and costed", ours, least_seconds(count), 2)


if __name__ == "__main__":
    warnings.simplefilter("ignore", vcost.EstimateWarning)
    time_calls()
    time_capture()
