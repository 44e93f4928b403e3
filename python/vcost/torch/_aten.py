"""What is known of an operator before any call of it."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import torch
from torch._decomp import decomposition_table

from . import _collectives, _movements, _pointwise, _products, _reductions  # noqa: F401
from ._call import RULES, Rule

_OF_COLLECTIVES = ("c10d", "_c10d_functional", "_c10d_functional_autograd", "_dtensor")
_FUSING = (_pointwise.__name__, _reductions.__name__)


@dataclass(frozen=True)
class Traits:
    title: str  # As `add_operator` and a report know it: "aten.mm".
    name: str  # As the table does.
    rule: Rule | None
    decomposition: Any
    is_composite: bool  # Whether PyTorch itself runs it as other operators.
    is_view: bool
    is_collective: bool
    is_random: bool
    fuses: bool  # Whether its passes over its operands are one kernel.
    # The position and the name of each argument that it writes.
    writes: tuple[tuple[int, str], ...]


@cache
def traits_of(op: Any) -> Traits:
    own = op._schema.name.partition("::")[2]
    name = own if own.endswith("__") else own.removesuffix("_")
    is_collective = op.namespace in _OF_COLLECTIVES
    rule: Rule | None = None
    if is_collective:
        rule = RULES.get(f"collective:{name}")
    elif name.startswith("_foreach_"):
        name = name.removeprefix("_foreach_")
        rule = _pointwise.for_each(name)
    elif op.namespace in ("aten", "prims"):
        rule = RULES.get(name)
    decomposition = decomposition_table.get(op)
    if rule is None and decomposition is None and torch.Tag.pointwise in op.tags:
        rule = _pointwise.chain("exp")
    is_composite = torch._C._dispatch_has_kernel(
        op.name()
    ) and torch._C._dispatch_has_kernel_for_dispatch_key(op.name(), "CompositeImplicitAutograd")
    is_composite = is_composite and (rule is None or "rms_norm" not in name)
    is_view = op.is_view or torch.Tag.inplace_view in op.tags or name in _VIEWS
    return Traits(
        title=f"{op.namespace}.{own}",
        name=name,
        rule=rule,
        decomposition=decomposition,
        is_composite=is_composite,
        is_view=is_view and not is_composite and name != "lift_fresh",
        is_collective=is_collective,
        is_random=torch.Tag.nondeterministic_seeded in op.tags,
        fuses=getattr(rule, "__module__", "") in _FUSING or name in ("cat", "stack", "gather"),
        writes=tuple(
            (at, argument.name)
            for at, argument in enumerate(op._schema.arguments)
            if argument.alias_info is not None and argument.alias_info.is_write
        ),
    )


# Their schemas do not say that they are views.
_VIEWS = ("_unsafe_view", "unsafe_split", "unsafe_split_with_sizes", "record_stream")
