import pytest
import torch
import torch._functorch.config as partitioner
import torch._inductor.config as inductor
from torch._dynamo.backends.common import aot_autograd
from torch._functorch.partitioners import min_cut_rematerialization_partition
from torch.fx.experimental.proxy_tensor import make_fx

import vcost
from vcost.torch import estimate, planning

aten = torch.ops.aten


def meta(*shape, dtype=torch.bfloat16):
    return torch.empty(shape, dtype=dtype, device="meta")


@pytest.mark.parametrize("target", ["h100", "a100"])
def test_a_call_costs_what_its_vertex_does(target):
    a, b = meta(2048, 1024), meta(4096, 1024).t()
    wanted = vcost.estimate("gpu::Matmul<bf16>", target=target, m=2048, k=1024, n=4096).seconds
    assert estimate(aten.mm.default, (a, b), target=target) == pytest.approx(wanted, rel=0.01)
    assert estimate(aten.linear, (a, b.t()), target=target) == pytest.approx(wanted, rel=0.01)
    assert estimate(aten.t.default, (a,), target=target) == 0


@pytest.mark.parametrize("mode", ["fake", "symbolic"])
def test_nodes_cost_what_their_calls_do(mode):
    x = torch.zeros(512, 256)
    graph = make_fx(lambda x: (x @ x.t()).relu(), tracing_mode=mode)(x).graph
    calls = estimate(aten.mm.default, (x, x.t())) + estimate(aten.relu.default, (x @ x.t(),))
    assert sum(map(estimate, graph.nodes)) == calls


def test_an_operator_with_no_cost_is_refused():
    with pytest.raises(vcost.Error, match="linalg_qr"):
        estimate(aten.linalg_qr.default, (meta(8, 8, dtype=torch.float32),))


def products_beside_the_first_sum(target):
    c10d, order = torch.ops._c10d_functional, []

    def program(gradient, x, w):
        for _ in range(2):
            gradient = c10d.wait_tensor(c10d.all_reduce(gradient, "sum", "0"))
        for _ in range(6):
            x = x @ w
        return gradient, x

    def note(nodes):
        order.extend(str(getattr(each.node, "python_kernel_name", "")) for each in nodes)
        return nodes

    torch._dynamo.reset()
    with (
        planning(target),
        inductor.patch(
            reorder_for_compute_comm_overlap=True,
            reorder_for_compute_comm_overlap_passes=["reorder_compute_for_overlap", note],
            fx_graph_cache=False,
        ),
    ):
        torch.compile(program)(torch.zeros(1024, 1024), *(torch.zeros(1024, 1024) for _ in "xw"))
    first_wait = next(at for at, name in enumerate(order) if "wait" in name)
    return sum(name.endswith(".mm") for name in order[:first_wait])


def test_the_scheduler_hides_a_slow_link_behind_more_products(eight_devices):
    """NVLink sums the buffer in about the time of one product, and PCIe in that of several."""
    assert products_beside_the_first_sum("h100") < products_beside_the_first_sum("l40s")


def recomputed_type(target):
    """Memory is left for one of two results, and the other product must run again."""
    found = []

    def program(a, b, c, d):
        return (a @ b).cos().sum() + (c @ d).cos().sum()

    def backward(graph, _):
        products = (n.meta["val"] for n in graph.graph.nodes if n.target is aten.mm.default)
        found.extend(result.dtype for result in products if result.shape[0] == 4096)
        return graph

    backend = aot_autograd(
        fw_compiler=lambda graph, _: graph,
        bw_compiler=backward,
        partition_fn=min_cut_rematerialization_partition,
    )
    operands = [
        meta(4096, 256, dtype=torch.float64),
        meta(256, 1024, dtype=torch.float64).requires_grad_(),
        meta(4096, 1024, dtype=torch.float32),
        meta(1024, 2048, dtype=torch.float32).requires_grad_(),
    ]
    torch._dynamo.reset()
    with planning(target), partitioner.patch(activation_memory_budget=0.6):
        torch.compile(program, backend=backend)(*operands).backward()
    return found


def test_the_partitioner_recomputes_what_the_card_is_quick_at():
    """The product in f64 has an eighth of the flops, and an L40S does f64 at 1/64 of f32."""
    assert recomputed_type("h100") == [torch.float64]
    assert recomputed_type("l40s") == [torch.float32]


def test_the_hooks_are_restored():
    with pytest.raises(ZeroDivisionError), planning("h100"):
        _ = 1 / 0
    assert inductor.estimate_op_runtime == "default"
    assert partitioner.activation_memory_budget_runtime_estimator == "flops"


def test_a_missing_hook_is_named(monkeypatch):
    monkeypatch.delattr("torch._inductor.custom_graph_pass.CustomRuntimeEstimator")
    with pytest.raises(vcost.Error, match=r"lacks .*CustomRuntimeEstimator"), planning("h100"):
        pass
