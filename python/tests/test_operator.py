import gc
import math

import pytest
from onnx_bytes import field, one_node, tensor

import vcost
from vcost import work

OP = "com.acme.Mix"
SMALL = vcost.Target("ipu2", tiles=16)
INPUTS = [tensor(b"x", 4, 32), tensor(b"w", 32, 48)]


@pytest.fixture
def mix(tmp_path):
    """y = Mix(x [4,32], w [32,48], heads=3)"""
    heads = field(5, field(1, b"heads"), b"\x18\x03")
    path = tmp_path / "mix.onnx"
    path.write_bytes(one_node(b"Mix", INPUTS, heads, field(7, b"com.acme")))
    return path


def product_shape(node):
    return [vcost.Tensor((node.input(0).shape[0], node.input(1).shape[1]), node.input(0).type)]


@pytest.mark.parametrize("target", [SMALL, "h100"])
def test_an_operator_costs_what_the_work_that_it_names_does(registry, mix, tmp_path, target):
    seen = []

    def lowering(node):
        seen.append(node)
        return [work.Matmul(m=4, k=32, n=48)]

    registry.add_operator(OP, shapes=product_shape, lowering=lowering)
    plain = tmp_path / "plain.onnx"
    plain.write_bytes(one_node(b"MatMul", INPUTS))
    cost = registry.model(mix, target=target, type="half")
    assert cost["cycles"] == registry.model(plain, target=target, type="half")["cycles"]
    assert cost["layers"][0]["outputShape"] == [4, 48]
    assert (seen[0].op, seen[0].attributes) == (OP, {"heads": 3})
    assert seen[-1].outputs == [vcost.Tensor((4, 48), "f16")]
    assert vcost.model(mix, target=target)["unmodelled"][0]["op"] == OP


@pytest.mark.parametrize(
    ("step", "macs"),
    [
        (work.Convolution([8, 8], 3, 4, 6, stride=2, padding=1, groups=2), 4 * 4 * 9 * 2 * 6),
        (work.Attention(queries=6, keys=10, heads=4, kv_heads=2, head_size=8), 2 * 4 * 6 * 10 * 8),
        (work.Repeat(5, [work.Matmul(2, 3, 4, groups=7)]), 5 * 7 * 2 * 3 * 4),
        (work.Vertex("NonLinearity1D<half,SWISH>", {"data": 64}, tiles=2, macs=99), 99),
        (work.Map("gelu_tanh", 192), 0),
        (work.Cast("int8", 192), 0),
        (work.Rows("rms_norm", 4, 48, scaled=True), 0),
        (work.Reduce("sum", 4, 48), 0),
        (work.Gather(4, 48), 0),
        (work.Move(192, transposed=True), 0),
    ],
)
def test_each_kind_of_step_is_costed(registry, mix, step, macs):
    registry.add_operator(OP, shapes=product_shape, lowering=lambda _: [step])
    cost = registry.model(mix, target=SMALL)
    assert (cost["macs"], cost["layers"][0]["status"]) == (macs, "costed")


def test_a_rule_that_raises_is_blamed(registry, mix, error_of):
    registry.add_operator(OP, shapes=lambda node: node.attributes["nope"], module="acme")
    error = error_of(registry.model, mix)
    assert error.code == "estimator-failed"
    assert "the shape rule of the module 'acme'" in error.message
    assert isinstance(error.__cause__, KeyError)


@pytest.mark.parametrize(
    ("given", "named"),
    [
        (None, "not a list of Steps"),
        ([work.Map("swosh", 8)], "swish"),
        ([work.Matmul(4, -1, 4)], "Matmul: 'k' is -1"),
        ([work.Map("add", 8, type="wide")], "'type'"),
        ([work.Convolution([4], 5, 1, 1)], "the kernel"),
    ],
)
def test_bad_work_is_named(registry, mix, error_of, given, named):
    registry.add_operator(OP, shapes=product_shape, lowering=lambda _: given, module="acme")
    message = error_of(registry.model, mix, target=SMALL).message
    assert "the lowering of the module 'acme'" in message
    assert named in message


def test_an_operator_is_added_once(registry, error_of):
    registry.add_operator(OP, shapes=product_shape, module="first")
    assert "first" in error_of(registry.add_operator, OP, shapes=product_shape).message
    assert error_of(registry.add_operator, "com.acme.Other").code == "bad-declaration"


def test_a_rule_reads_the_values_that_are_given(registry, mix):
    def shapes(node):
        return [vcost.Tensor((int(sum(node.input(0).values)),))]

    registry.add_operator(OP, shapes=shapes, lowering=lambda _: [work.Move(1)])
    cost = registry.model(mix, target=SMALL, values={"x": 2})
    assert cost["layers"][0]["outputShape"] == [2 * 4 * 32]


def mixing(registry, **attributes):
    g = vcost.Graph(registry=registry)
    g.output(g.apply(OP, g.input((4, 32), "f16"), g.weight((32, 48), "f16"), **attributes))
    return g


def test_a_graph_keeps_the_rules_of_its_registry():
    seen = []

    def shapes(node):
        seen.append(node.attributes)
        return product_shape(node) * 2

    registry = vcost.Registry()
    registry.add_operator(OP, shapes=shapes)
    g = vcost.Graph(registry=registry)
    del registry
    gc.collect()
    x = g.input((4, 4), "f16")
    results = g.apply_for_all(OP, x, x, alpha=2.0, fast=True, mode="a", sizes=(1, 2), no=None)
    assert [each.shape for each in results] == [(4, 4)] * 2
    assert repr(seen[0]) == "{'alpha': 2.0, 'fast': 1, 'mode': 'a', 'sizes': [1, 2]}"
    g.apply(OP, x, x, least=-math.inf)
    assert seen[-1] == {"least": -math.inf}


@pytest.mark.filterwarnings("ignore:.*no kernel near this size")
def test_a_decomposition_costs_what_it_builds(registry, mix, error_of):
    kept = []

    def decompose(node, g, x, w):
        kept[:] = g, x
        return g.map("multiply", g.matmul(x, w), node.attributes["heads"])

    registry.add_operator(OP, shapes=product_shape, decompose=decompose)
    for subject in (mix, mixing(registry, heads=3)):
        assert registry.model(subject, target="h100", strict=True)["macs"] == 4 * 32 * 48
    g, x = kept
    assert "only within that call" in error_of(g.map, "abs", x).message
    assert "only within that call" in error_of(lambda: x.shape).message


@pytest.mark.parametrize(
    ("rule", "named"),
    [
        ({"decompose": lambda node, g, x, w: None}, "NoneType"),
        ({"decompose": lambda node, g, x, w: x}, "[4,48] and [4,32]"),
        ({"decompose": lambda node, g, x, w: g.matmul(w, w)}, "inner extents"),
        ({"decompose": lambda node, g, x, w: vcost.Graph().input((4, 48), "f16")}, "another"),
        ({"lowering": lambda _: [work.Move(1)], "shard": lambda _: "mk,kn"}, "not Indices"),
    ],
)
def test_a_bad_rule_is_named(registry, error_of, rule, named):
    registry.add_operator(OP, shapes=product_shape, **rule)
    assert named in error_of(registry.model, mixing(registry), target="h100", devices=2).message


def test_a_sharding_rule_leaves_each_device_its_columns(registry):
    registry.add_operator(
        OP,
        shapes=product_shape,
        lowering=lambda node: [work.Matmul(4, *node.input(1).shape)],
        shard=lambda _: vcost.Indices(["mk", "kn"], ["mn"], preferred="n"),
    )
    cost = registry.model(mixing(registry), target="h100", devices=3)
    assert cost["memory"]["weights"] == 32 * (48 // 3) * 2


def test_threads_share_plans_with_a_python_lowering(run_script):
    script = """
        import concurrent.futures, faulthandler, time, vcost
        faulthandler.dump_traceback_later(60, exit=True)
        def lowering(node):
            time.sleep(0.001)
            return [vcost.work.Matmul(4, 8, 8)]
        vcost.add_operator("a.Slow", shapes=lambda node: [node.input()], lowering=lowering)
        g, plans = vcost.Graph(), vcost.Plans()
        g.output(g.apply("a.Slow", g.input((4, 8), "f16")))
        def macs(_):
            return vcost.model(g, target="h100", plans=plans)["macs"]
        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            print(set(pool.map(macs, range(16))))
    """
    assert run_script(script) == f"{{{4 * 8 * 8}}}\n"
