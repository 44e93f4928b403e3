"""The steps in which a lowering states a node's work. They mean the same on every machine.

A `type` is spelled like "f16" or "int8". By default it is that of the node's first output.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ._fields import Value


@dataclass(frozen=True)
class Step:
    """What all kinds of step derive from."""


@dataclass(frozen=True)
class Matmul(Step):
    """`groups` products of [m, k] by [k, n]. The second operand may be packed in `weight_bits`."""

    m: int
    k: int
    n: int
    groups: int = 1
    weight_bits: int = 0
    type: str | None = None


@dataclass(frozen=True)
class Convolution(Step):
    """`field` is the input's extents, without batch and channels. One number serves every axis."""

    field: Sequence[int]
    kernel: int | Sequence[int]
    in_channels: int
    out_channels: int
    batch: int = 1
    stride: int | Sequence[int] = 1
    padding: int | Sequence[int] = 0  # On each side.
    dilation: int | Sequence[int] = 1
    groups: int = 1
    type: str | None = None


@dataclass(frozen=True)
class Attention(Step):
    """For each head, the softmax of queries times keys, times the values."""

    queries: int
    keys: int
    heads: int
    head_size: int
    batch: int = 1
    kv_heads: int | None = None  # By default, `heads`.
    value_size: int | None = None  # By default, `head_size`.
    causal: bool = False
    window: int | None = None  # The most keys that a query sees.
    type: str | None = None


@dataclass(frozen=True)
class Map(Step):
    """One element-wise pass, such as "add" or "gelu". `operand` counts the second's elements."""

    op: str
    elements: int
    operand: int = 1
    type: str | None = None


@dataclass(frozen=True)
class Cast(Step):
    """One pass from the type `source` to `type`."""

    source: str
    elements: int
    type: str | None = None


@dataclass(frozen=True)
class Rows(Step):
    """A normalisation of each row. Each column may then have a factor, and an addend."""

    kind: Literal["softmax", "layer_norm", "rms_norm"]
    rows: int
    columns: int
    scaled: bool = False
    shifted: bool = False
    type: str | None = None


@dataclass(frozen=True)
class Reduce(Step):
    """`results` values, each from `length` elements."""

    kind: Literal["sum", "sum_of_squares", "product", "extreme", "index_of_extreme"]
    results: int
    length: int
    type: str | None = None


@dataclass(frozen=True)
class Gather(Step):
    """Slices that are read or written at indices known only as the network runs."""

    slices: int
    slice_elements: int = 1
    type: str | None = None


@dataclass(frozen=True)
class Move(Step):
    """Elements that change place and, if `transposed`, their order."""

    elements: int
    transposed: bool = False
    type: str | None = None


@dataclass(frozen=True)
class Vertex(Step):
    """A registered vertex on each of `tiles` tiles of an IPU, or one kernel on another machine."""

    name: str
    fields: Mapping[str, Value] = field(default_factory=dict)
    tiles: int = 1
    macs: int = 0


@dataclass(frozen=True)
class View(Step):
    """No work: the first output shares the memory of the first input."""


@dataclass(frozen=True)
class Repeat(Step):
    """Work that is done `count` times with the same weights."""

    count: int
    body: Sequence[Step]
