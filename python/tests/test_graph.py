import gc
import json
import math
import os
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

import vcost

pytestmark = pytest.mark.filterwarnings("ignore::vcost.EstimateWarning")


@pytest.fixture
def g():
    return vcost.Graph(mesh={"tensor": 4})


def cost_of(graph, **keywords):
    return vcost.model(graph, target="h100", strict=True, **keywords)


def test_the_example_runs(tmp_path, monkeypatch, capsys):
    path = tmp_path / "g.json"
    monkeypatch.setattr(sys, "argv", ["graph.py", str(path)])
    cost = runpy.run_path(str(Path(__file__).parents[2] / "examples/python/graph.py"))["cost"]
    assert cost["macs"] == 2048 * 4096 * 16384
    assert cost["collectiveBytes"] == 2048 * 4096 * 2
    assert len(cost["launches"]) == 3  # The product, the kernel and the collective.
    assert cost_of(path)["cycles"] == cost["cycles"]
    assert f"{32 * 128 * 1024 * 1024} MACs" in capsys.readouterr().out


def test_host_transfers_copy_the_inputs_and_the_outputs():
    graph = vcost.Graph()
    graph.output(graph.map("tanh", graph.input((1000, 800), "f16")))
    plain, cost = (vcost.model(graph, target="ipu2", host_transfers=on) for on in (False, True))
    assert (plain["hostBytes"], cost["hostBytes"]) == (0, 3_200_000)
    assert cost["seconds"] - plain["seconds"] == pytest.approx(3_200_000 / 32e9)


X = np.zeros((2, 8, 12))


@pytest.mark.parametrize(
    ("build", "like"),
    [
        (lambda g, x: g.matmul(x, g.weight((12, 5), "f16")), X @ np.zeros((12, 5))),
        (lambda g, x: g.map("add", x, g.constant(1, "f16", (3, 1, 1, 1))), np.stack([X] * 3)),
        (lambda g, x: g.reshape(x, (16, 12)), X.reshape(16, 12)),
        (lambda g, x: g.transpose(x, (2, 0, 1)), X.transpose(2, 0, 1)),
        (lambda g, x: g.broadcast(x, (3, 2, 8, 12)), np.stack([X] * 3)),
        (lambda g, x: g.slice(x, -1, 2, 7), X[..., 2:9]),
        (lambda g, x: g.concat([x, x], 1), np.concatenate([X, X], 1)),
        (lambda g, x: g.gather(x, g.iota((5,), 0), axis=1), X.take(range(5), axis=1)),
        (lambda g, x: g.append(g.state((2, 64, 12), "f16"), x, 1, 20), np.zeros((2, 20, 12))),
        (lambda g, x: g.reduce("sum", x, [0, -1]), X.sum((0, -1), keepdims=True)),
        (lambda g, x: g.pool("max", x, [3], stride=[3]), X[..., ::3]),
        (lambda g, x: g.pool("max", x, 2, stride=2), X[..., ::2]),
        (lambda g, x: g.conv(x, g.weight((8, 8, 3), "f16"), padding=[1]), X),
        (lambda g, x: g.conv(x, g.weight((8, 8, 3), "f16"), stride=2, padding=1), X[..., ::2]),
        (lambda g, x: g.conv(x, g.weight((8, 1, 3), "f16"), padding=[2], padding_upper=[0]), X),
        (lambda g, x: g.conv(x, g.weight((8, 8, 3), "f16"), dilation=[2]), X[..., 4:]),
        (lambda g, x: g.softmax(x, 1), X),
        (lambda g, x: g.layer_norm(x, shift=g.weight((12,), "f16")), X),
        (lambda g, x: g.rms_norm(x, g.weight((12,), "f16")), X),
        (lambda g, x: g.collective("all-gather", x, "tensor", 2), np.tile(X, 4)),
        (lambda g, x: g.collective("reduce-scatter", x, "tensor", 1), np.split(X, 4, 1)[0]),
        (lambda g, x: g.shard(x, 1, "tensor"), X),
        (lambda g, x: g.barrier(x), X),
        (lambda g, x: g.apply("reduce", x, function="max", axes=np.array([1])), X[:, :1]),
    ],
)
def test_a_result_has_the_shape_that_numpy_gives(g, build, like):
    result = build(g, g.input(X.shape, "half"))
    assert (result.shape, result.type) == (like.shape, "f16")
    g.output(result)
    assert cost_of(g)["unmodelled"] == []


def test_attention_does_two_products(g):
    q, kv = g.input((2, 8, 256, 64), "bf16"), g.input((2, 2, 256, 64), "bf16")
    g.output(g.attention(q, kv, kv, causal=True, window=32))
    assert "causal=1 window=32" in str(g)
    assert cost_of(g)["macs"] == 2 * (2 * 8 * 256 * 256 * 64)


@pytest.mark.parametrize("number", [2, 0.5, True, -math.inf, np.float32(2), np.int64(2)])
def test_a_number_is_a_constant_that_widens_nothing(g, number, tmp_path):
    x = g.input((4,), "bf16")
    g.output(g.map("add", x, number))
    assert g.map("multiply", number, x).type == "bf16"
    assert f"add %0 {float(number):g} : bf16[4]" in str(g)
    g.save(tmp_path / "g.json")
    assert str(vcost.Graph.load(tmp_path / "g.json")) == str(g)


def test_only_a_real_makes_integers_floating(g):
    x = g.cast(g.input((4,), "f32"), "int8")
    assert (g.map("add", x, 1).type, g.map("add", x, 0.5).type) == ("s8", "f32")


def test_modules_names_and_layers_reach_the_report(g):
    x = g.input((8, 8), "f16")
    with g.module("block"):
        y = g.named("up").matmul(x, g.weight((8, 8), "f16"))
        with g.named("act").layer("Mish"):
            g.output(g.map("multiply", y, g.map("tanh", y)))
    layers = [(layer["name"], layer["op"]) for layer in cost_of(g)["layers"]]
    assert layers == [("block/up", "matmul"), ("block/act", "Mish")]
    assert "# block/up" in g.text(names=True)


def test_a_kernel_is_one_launch_whatever_the_runtime_fuses(g):
    x = g.input((1024, 1024), "f16")
    with g.kernel():
        y = g.map("tanh", g.map("abs", x))
    g.output(g.map("exp", g.map("abs", y)))
    assert len(cost_of(g, runtime="eager", launches=True)["launches"]) == 1 + 2


def test_each_iteration_has_its_own_weights(g):
    with g.loop(5, g.input((8, 16), "f16")) as carried:
        carried[0] = g.matmul(carried[0], g.weight((16, 16), "f16"))
    g.output(*carried)
    cost = cost_of(g)
    assert (cost["macs"], cost["memory"]["weights"]) == (5 * 8 * 16 * 16, 5 * 16 * 16 * 2)


@pytest.mark.parametrize(
    "block",
    [
        lambda g, x: g.kernel(),
        lambda g, x: g.module("m"),
        lambda g, x: g.layer("L"),
        lambda g, x: g.loop(3, x),
    ],
)
def test_an_exception_leaves_a_block_as_it_is(g, block):
    x = g.input((4,), "f32")

    def fail():
        with block(g, x) as carried:
            g.map("abs", x)
            if carried:
                carried.clear()
            raise KeyError("mine")

    with pytest.raises(KeyError, match="mine") as caught:
        fail()
    assert caught.value.__context__ is None
    assert "abs" in str(g)


def test_a_loop_that_changes_a_shape_is_refused_and_ends(g):
    with pytest.raises(vcost.Error), g.loop(3, g.input((4,), "f32")) as carried:
        carried[0] = g.concat(carried * 2, 0)
    assert "loop" in str(g)


def test_a_graph_is_not_costed_inside_a_block(g, error_of):
    with g.kernel():
        assert "has not ended" in error_of(cost_of, g).message


@pytest.mark.parametrize(
    "use",
    [
        lambda g, x, bad: g.matmul(x, bad),
        lambda g, x, bad: g.map("add", bad, x),
        lambda g, x, bad: g.slice(bad, 0, 0, 1),
        lambda g, x, bad: g.concat([x, bad], 0),
        lambda g, x, bad: g.output(x, bad),
        lambda g, x, bad: g.loop(2, bad).__enter__(),
    ],
)
def test_only_values_of_the_graph_are_operands(g, error_of, use):
    x = g.input((4, 4), "f32")
    before = str(g)
    assert "another graph" in error_of(use, g, x, vcost.Graph().input((4, 4), "f32")).message
    for bad in ("x", [x], np.zeros((4, 4)), g):
        assert f"{type(bad).__name__} is given" in error_of(use, g, x, bad).message
    assert error_of(use, g, x, None).code == "bad-input"
    assert str(g) == before


@pytest.mark.parametrize(
    ("build", "named"),
    [
        (lambda g, x: g.input((4, -1), "f32"), "'shape' is -1"),
        (lambda g, x: g.input(4, "f32"), "'shape' is 4"),
        (lambda g, x: g.weight((4,), "wide"), "'type'"),
        (lambda g, x: g.constant("one", "f32"), "'value'"),
        (lambda g, x: g.map("tanhh", x), "tanh"),
        (lambda g, x: g.matmul(x, x), "[4,8] and [4,8]"),
        (lambda g, x: g.slice(x, 2, 0, 1), "axis 2"),
        (lambda g, x: g.slice(x, None, 0, 1), "axis"),
        (lambda g, x: g.apply("softmax", x, axis=[1]), "axes"),
        (lambda g, x: g.reshape(x, x), "'shape'"),
        (lambda g, x: g.collective("all-reduce", x, "data"), "no axis 'data'"),
        (lambda g, x: g.named(3), "'name'"),
        (lambda g, x: vcost.Graph(mesh={"tensor": -2}), "'tensor'"),
    ],
)
def test_a_bad_argument_is_named(g, error_of, build, named):
    assert named in error_of(build, g, g.input((4, 8), "f32")).message


def test_a_value_outlives_its_graph():
    x = vcost.Graph().input((2, 3), "bf16")
    gc.collect()
    assert (x.shape, repr(x)) == ((2, 3), "<vcost.Value bf16[2,3]>")


def test_a_stored_graph_is_taken_in_every_form(g, tmp_path, error_of):
    path = tmp_path / "g.json"
    g.output(g.matmul(g.input((4, 8), "f16"), g.weight((8, 6), "f16")))
    g.save(path)
    loaded = vcost.Graph.load(path)
    assert loaded.mesh == {"tensor": 4}
    for form in (path, loaded, json.loads(path.read_text())):
        assert cost_of(form)["macs"] == 4 * 8 * 6
    loaded.output(loaded.matmul(loaded.input((1, 2), "f16"), loaded.input((2, 3), "f16")))
    assert cost_of(loaded)["macs"] == 4 * 8 * 6 + 1 * 2 * 3
    assert error_of(vcost.Graph.load, tmp_path / "absent.json").code == "io"


def test_a_graph_applies_the_operator_of_a_plugin(registry):
    if "ACME_PLUGIN" not in os.environ:
        pytest.skip("ACME_PLUGIN does not name the example plug-in")
    registry.load_plugin(os.environ["ACME_PLUGIN"])
    g = vcost.Graph(registry=registry)
    y = g.apply("com.acme.GatedLinear", g.input((4, 32), "f16"), g.weight((32, 48), "f16"))
    g.output(y)
    assert y.shape == (4, 24)
    assert registry.model(g, target="h100")["macs"] == 4 * 32 * 48


def test_graphs_share_plans_until_the_registry_changes(registry):
    g, asked = vcost.Graph(), []
    g.output(g.matmul(g.input((4, 32), "f32"), g.weight((32, 48), "f32")))

    def questions(**keywords):
        asked.clear()
        registry.model(g, settings={"tiles": 16}, **keywords)
        return len(asked)

    assert questions() == 0

    @registry.estimator("poplin::ConvPartial1x1Out", override=True)
    def counted(vertex, target):
        asked.append(vertex.name)
        return vertex.replaced(target)

    assert questions() > questions() < questions(plans=vcost.Plans())
