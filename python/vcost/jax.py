"""JAX's programs as graphs. JAX itself is imported only to lower a plain function."""

import importlib
from typing import Any

from ._graph import Graph
from ._registry import Registry, default_registry


def capture(
    program: Any, /, *args: Any, registry: Registry = default_registry, **kwargs: Any
) -> Graph:
    """The graph of a function at these arguments, or of a lowered or a compiled one.

    Arguments may be `jax.ShapeDtypeStruct`s, and nothing is run. A function is lowered for CUDA.
    """
    if not hasattr(program, "as_text"):
        jitted = (
            program if hasattr(program, "trace") else importlib.import_module("jax").jit(program)
        )
        program = jitted.trace(*args, **kwargs).lower(lowering_platforms=("cuda",))
    elif args or kwargs:
        raise TypeError("a lowered or compiled function has its arguments already")
    is_lowered = hasattr(program, "compile")
    text = program.as_text("hlo", debug_info=True) if is_lowered else program.as_text()
    return Graph.from_hlo(text, registry=registry)
