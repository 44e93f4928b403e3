"""Runs a program without data, and gives the graph of all that it did."""

from __future__ import annotations

import sys
from contextlib import ExitStack
from typing import Any

import torch
from torch._subclasses.fake_tensor import unset_fake_temporarily

from .._graph import Graph
from .._registry import Registry, default_registry
from . import _collectives
from ._cuda import as_on_gpu
from ._modules import Modules
from ._recorder import Recorder
from ._replicas import summing_gradients
from ._snapshot import tensors_held
from ._stand_ins import StandIns
from ._tensors import tensors_in


class _Interpreter(torch.fx.Interpreter):  # type: ignore[misc]
    """An FX graph is flat, but its nodes remember their modules."""

    def __init__(self, program: Any, modules: Modules) -> None:
        super().__init__(program)
        self._modules = modules
        self.extra_traceback = False

    def run_node(self, node: Any) -> Any:
        stack = node.meta.get("nn_module_stack")
        with self._modules.within(list(stack.values())[-1][0] if stack else ""):
            return super().run_node(node)


def capture(
    program: Any, /, *args: Any, registry: Registry = default_registry, **kwargs: Any
) -> Graph:
    """The graph of a module, a function, an exported program or an FX graph at these arguments.

    It has all that the call does, a backward pass and an optimiser's step included. Tensors may
    be on any device. None is changed or copied, nor is an object that holds one, and no GPU is
    needed. An exported program with no arguments takes its examples.
    """
    if isinstance(program, torch.export.ExportedProgram):
        if not args and not kwargs and program.example_inputs:
            args, kwargs = program.example_inputs
        program = program.module()
    elif isinstance(program, torch.fx.Graph):
        program = program.owning_module or torch.fx.GraphModule(torch.nn.Module(), program)
    graph = Graph(_collectives.mesh(), registry=registry, runtime="eager")
    recorder = Recorder(graph)
    stand_ins = StandIns(recorder)
    modules = Modules(stand_ins.enter)
    recorder.module = modules.current
    for name, value in kwargs.items():
        if isinstance(value, torch.Tensor) and name.endswith("mask"):
            stand_ins.twin(value, is_ones=True)

    def swapped(value: Any) -> Any:
        return stand_ins.twin(value) if isinstance(value, torch.Tensor) else value

    with ExitStack() as stack:
        if "torch._dynamo" in sys.modules:
            stack.enter_context(torch.compiler.set_stance("force_eager"))
        for context in (
            unset_fake_temporarily(),
            as_on_gpu(recorder),
            summing_gradients(),
            modules.following(),
            stand_ins.standing_in(program, args, kwargs),
            recorder,
        ):
            stack.enter_context(context)
        owner = getattr(program, "__self__", program)
        if isinstance(owner, torch.nn.Module):
            modules.add(owner)
        args, kwargs = tuple(map(swapped, args)), {k: swapped(v) for k, v in kwargs.items()}
        if isinstance(program, torch.fx.GraphModule) and not kwargs:
            result = _Interpreter(program, modules).run(*args)
        else:
            result = program(*args, **kwargs)
        # Before caches are put back. The caller holds its arguments to the end.
        held = list(map(swapped, tensors_in([*args, *kwargs.values()])))
        results = list(tensors_held([result, stand_ins.gradients(), held]))
    storages = recorder.storages
    for tensor in results:
        storage = storages.find(getattr(tensor, "_local_tensor", tensor))
        if storage is not None and storage.whole is not None:
            graph.output(storage.whole)
    graph.output(*storages.changed())
    return graph
