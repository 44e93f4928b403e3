"""Operators on each element, fills and copies."""

from typing import Any

import torch

from .._builder import Operand
from .._native import Value
from ._call import RULES, Call, Rule, rule
from ._tensors import Tensor, tensors_in, type_of

_SAME = "abs asin atan2 ceil cos erf exp floor log maximum minimum reciprocal relu remainder round"
_SAME += " rsqrt sigmoid sign silu sin sqrt tan tanh"

# The functions that do an operator's work, or cost as much. Each takes the result of the one
# before, and if it has two operands, the operator's next argument.
_CHAINS = {
    **{name: name for name in _SAME.split()},
    "add": "add",
    "sub rsub": "subtract",
    "mul": "multiply",
    "div": "divide",
    "floor_divide": "divide floor",
    "fmod": "remainder",
    "pow": "power",
    "neg": "negate",
    "sgn signbit": "sign",
    "trunc frac": "round",
    "acos atan": "asin",
    "exp2 expm1 sinh cosh": "exp",
    "log2 log10 log1p asinh acosh atanh logit": "log",
    "erfc erfinv": "erf",
    "isnan": "is_nan",
    "isinf": "is_inf",
    "isfinite": "is_finite",
    "eq": "equal",
    "ne": "not_equal",
    "lt": "less",
    "le": "less_equal",
    "gt": "greater",
    "ge": "greater_equal",
    "logical_and": "and",
    "logical_or": "or",
    "logical_xor": "xor",
    "logical_not": "not",
    "__lshift__ __rshift__ bitwise_left_shift bitwise_right_shift": "shift",
    "clamp_min fmax threshold": "maximum",
    "clamp_max fmin": "minimum",
    "clamp hardtanh": "maximum minimum",
    "leaky_relu _prelu_kernel": "multiply maximum",
    "hardsigmoid": "add maximum minimum",
    "hardswish": "add maximum minimum multiply",
    "elu celu": "exp multiply",
    "softplus": "exp log",
    "mish": "exp log tanh multiply",
    "lerp": "subtract multiply add",
    "addcmul": "multiply add",
    "addcdiv": "divide add",
    "threshold_backward hardtanh_backward leaky_relu_backward hardsigmoid_backward": "multiply",
    "native_dropout_backward": "multiply multiply",
    "sigmoid_backward tanh_backward hardswish_backward": "multiply subtract multiply",
    "silu_backward softplus_backward elu_backward": "multiply sigmoid multiply",
    "gelu_backward mish_backward": "multiply erf exp multiply",
}
_OF_TWO = """add subtract multiply divide remainder power atan2 maximum minimum shift bitwise and or
    xor equal not_equal less less_equal greater greater_equal"""


def _spread(c: Call, value: Value) -> Value:
    shape = c.out[0].shape
    return value if value.shape == shape else c.g.broadcast(value, list(shape))


def chain(functions: str) -> Rule:
    steps = [(function, function in _OF_TWO.split()) for function in functions.split()]

    def apply(c: Call, *args: Any, **_: Any) -> Value:
        given = [arg for arg in args if isinstance(arg, torch.Tensor | int | float | complex)]
        if not isinstance(given[0], torch.Tensor):
            given[:2] = given[1::-1]
        value, rest = c.first(given[0]), given[1:]
        for function, takes_two in steps:
            more: list[Operand] = []
            if takes_two:
                more = [c.operand(rest.pop(0)) if rest else 2]
            value = c.g.map(function, value, *more)
        for tensor in tensors_in(rest):
            value = c.g.map("multiply", value, c(tensor))
        return _spread(c, value)

    return apply


for _names, _functions in _CHAINS.items():
    rule(_names)(chain(_functions))


@rule("gelu")
def _gelu(c: Call, x: Tensor, approximate: str = "none") -> Value:
    return c.g.map("gelu_tanh" if approximate == "tanh" else "gelu", c.first(x))


@rule("bitwise_and bitwise_or bitwise_xor bitwise_not")
def _bitwise(c: Call, *args: Any) -> Any:
    function = c.name.removeprefix("bitwise_")
    if c.out[0].dtype != torch.bool:
        function = "negate" if function == "not" else "bitwise"
    return chain(function)(c, *args)


@rule("where")
def _where(c: Call, condition: Tensor, a: Any, b: Any) -> Value:
    return c.g.map("select", c.first(condition), c.operand(a), c.operand(b))


@rule("masked_fill")
def _masked_fill(c: Call, x: Tensor, mask: Tensor, value: Any) -> Value:
    return _where(c, mask, value, x)


@rule("native_dropout")
def _dropout(c: Call, x: Tensor, *_: Any) -> list[Value]:
    mask = c.written(c.out[1])
    return [c.g.map("select", mask, c(x), 0), mask]


@rule("clone _to_copy convert_element_type lift_fresh_copy")
def _clone(c: Call, x: Tensor, *_: Any, **__: Any) -> Value:
    is_cast = type_of(x) != type_of(c.out[0])
    return c.g.cast(c.first(x), type_of(c.out[0])) if is_cast else c.g.apply("copy", c.first(x))


@rule("copy copy_to")
def _copy(c: Call, _: Tensor, source: Tensor, *__: Any, **___: Any) -> Value:
    return _spread(c, _clone(c, source))


@rule(
    "zeros ones full zeros_like ones_like full_like new_zeros new_ones new_full scalar_tensor zero "
    "fill arange iota linspace eye rand randn randint randperm rand_like randn_like randint_like "
    "bernoulli normal uniform exponential random inductor_random inductor_seeds"
)
def _fill(c: Call, *_: Any, **__: Any) -> Value:
    return c.written(c.out[0])


@rule("empty empty_like empty_strided empty_permuted new_empty new_empty_strided")
@rule("_efficientzerotensor")
def _empty(*_: Any, **__: Any) -> None:
    return None


@rule("_fused_adam _fused_adamw _fused_sgd _fused_adagrad")
def _fused_optimiser(
    c: Call, weights: list[Tensor], gradients: list[Tensor], *more: Any, **_: Any
) -> None:
    states = [tensors for tensors in more[: 3 if "adam" in c.name else 1] if tensors]
    for weight, gradient, *moments in zip(weights, gradients, *states, strict=True):
        change = c.first(gradient)
        for tensor in (*moments, weight):
            change = c.fitted(c.g.map("add", c.g.map("multiply", c(tensor), 2), change), tensor)
            c.storages.write(tensor, change)


def for_each(name: str) -> Rule | None:
    """The rule of a `_foreach_` operator, which does many tensors in one kernel."""
    if name not in RULES:
        return None

    def apply(c: Call, *args: Any, **kwargs: Any) -> list[Any]:
        results, values = c.out, []
        for at, result in enumerate(results):
            c.out = [result]
            own = [arg[at] if isinstance(arg, list | tuple) else arg for arg in args]
            # A tensor beside three lists holds a factor for each.
            value = RULES[name](c, *own[:3], **kwargs)
            values.append(c.fitted(value, result) if isinstance(value, Value) else None)
        c.out = results
        return values

    return apply
