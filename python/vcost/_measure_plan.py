"""Which kernels `vcost.measure` times."""

from __future__ import annotations

import itertools
import json
import math
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

T = TypeVar("T")

BYTES = {"f16": 2, "bf16": 2, "tf32": 4, "f32": 4, "f8": 1, "s8": 1}


@dataclass(frozen=True)
class Kernel:
    family: str
    type: str
    fields: dict[str, Any]
    elements: int  # Of its operands and its result.
    op: str = ""

    @property
    def vertex(self) -> str:
        return f"gpu::{self.family}<{self.op}{',' if self.op else ''}{self.type}>"

    @property
    def bytes(self) -> int:
        return self.elements * BYTES[self.type]

    @property
    def key(self) -> str:
        return key_of(self.vertex, self.fields)


def key_of(vertex: str, fields: dict[str, Any]) -> str:
    return json.dumps([vertex, fields], sort_keys=True)


class Point:
    """A point of the unit cube. Each choice spends one of its coordinates."""

    def __init__(self, coordinates: Sequence[float]) -> None:
        self._coordinates = iter(coordinates)

    def pick(self, *choices: T) -> T:
        return choices[int(next(self._coordinates) * len(choices))]

    def size(self, least: int, most: int, multiple: int = 1) -> int:
        """Evenly spread in its logarithm."""
        size: float = least * (most / least) ** next(self._coordinates)
        return max(1, round(size / multiple)) * multiple


def points(seed: str) -> Iterator[Point]:
    """Irrational steps fill the cube evenly however soon they stop, as random points do not."""
    steps = [math.sqrt(prime) for prime in (2, 3, 5, 7, 11, 13)]
    start = random.Random(seed)
    origin = [start.random() for _ in steps]
    for i in itertools.count():
        yield Point([(at + i * step) % 1 for at, step in zip(origin, steps, strict=True)])


def matmul(type: str, m: int, n: int, k: int) -> Kernel:
    widths = {"f8": {"inputBits": 8}, "s8": {"outputBits": 32}}.get(type, {})
    return Kernel("Matmul", type, {"m": m, "n": n, "k": k, **widths}, m * k + k * n + m * n)


def elementwise(type: str, op: str, elements: int) -> Kernel:
    return Kernel("Map", type, {"elements": elements}, 3 * elements, op)


def _matmul(type: str, at: Point) -> Kernel:
    m = at.size(32, 16384, 8) if type == "s8" else at.size(1, 32768)  # PyTorch needs m > 16 in s8.
    return matmul(type, m, at.size(128, 32768, 64), at.size(128, 16384, 64))


def _attention(type: str, **fields: int) -> Kernel:
    tokens = fields["queries"] * fields["heads"] + fields["keys"] * fields["kvHeads"]
    elements = 2 * fields["batch"] * tokens * fields["headSize"]
    return Kernel("Attention", type, {**fields, "writesCache": False}, elements)


def _prefill(type: str, at: Point) -> Kernel:
    tokens, heads = at.size(64, 16384, 16), at.size(2, 64, 2)
    sizes = {"queries": tokens, "keys": tokens, "heads": heads, "kvHeads": heads}
    causal = at.pick(True, True, False)
    return _attention(type, batch=at.size(1, 32), **sizes, headSize=at.pick(64, 128), causal=causal)


def _decode(type: str, at: Point) -> Kernel:
    keys, groups = at.size(128, 32768, 16), at.size(1, 16)
    sizes = {"queries": 1, "keys": keys, "heads": groups * at.pick(1, 4, 8), "kvHeads": groups}
    return _attention(type, batch=at.size(1, 256), **sizes, headSize=at.pick(64, 128), causal=False)


def conv(
    type: str, *, batch: int, side: int, inputs: int, outputs: int, kernel: int, stride: int
) -> Kernel:
    fields = {
        "batch": batch,
        "field": [side, side],
        "kernel": [kernel, kernel],
        "stride": [stride],
        "paddingLower": [kernel // 2],
        "paddingUpper": [kernel // 2],
        "inChannels": inputs,
        "outChannels": outputs,
    }
    elements = batch * side**2 * (inputs + outputs) + inputs * outputs * kernel**2
    return Kernel("Conv", type, fields, elements)


def _conv(type: str, at: Point) -> Kernel:
    sizes = {"batch": at.size(1, 256), "side": at.pick(7, 14, 28, 56, 112)}
    channels = {"inputs": at.size(32, 1024, 32), "outputs": at.size(32, 1024, 32)}
    kernel, stride = at.pick((1, 1), (3, 1), (1, 2), (3, 1), (3, 2), (5, 1))
    return conv(type, **sizes, **channels, kernel=kernel, stride=stride)


def _map(type: str, at: Point) -> Kernel:
    elements = at.size(1 << 12, 1 << 28, 1024)
    return elementwise(type, at.pick("add", "gelu", "multiply", "relu", "gelu"), elements)


def _rows(op: str) -> Callable[[str, Point], Kernel]:
    def draw(type: str, at: Point) -> Kernel:
        rows, columns = at.size(16, 65536), at.size(256, 16384, 128)
        return Kernel("Rows", type, {"rows": rows, "columns": columns}, 2 * rows * columns, op)

    return draw


_DRAWS: dict[str, Callable[[str, Point], Kernel]] = {
    "matmul": _matmul,
    "prefill": _prefill,
    "decode": _decode,
    "conv": _conv,
    "map": _map,
    **{op: _rows(op) for op in ("softmax", "layernorm", "rmsnorm")},
}
KINDS = tuple(_DRAWS)


def plan(
    types: Sequence[str], kinds: Sequence[str], seed: int, suits: Callable[[Kernel], bool]
) -> Iterator[Kernel]:
    """Distinct kernels, one of each series in turn, so that a short run has some of each.

    Matmuls are timed in every type, convolutions in f32 and 16 bits, and the rest in one type.
    """
    usual = [type for type in ("bf16", "f16", "f32") if type in types][:1]
    types_of = {"matmul": types, "conv": sorted({*usual, *({"f32"} & set(types))})}
    seen: set[str] = set()

    def series(kind: str, type: str) -> Iterator[Kernel]:
        misses = 0
        for point in points(f"{seed} {kind} {type}"):
            kernel = _DRAWS[kind](type, point)
            if kernel.key not in seen and suits(kernel):
                seen.add(kernel.key)
                misses = 0
                yield kernel
            elif (misses := misses + 1) == 1000:
                return

    each = [series(kind, type) for kind in kinds for type in types_of.get(kind, usual)]
    return (kernel for turn in itertools.zip_longest(*each) for kernel in turn if kernel)
