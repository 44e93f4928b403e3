import json
import runpy
import threading
from pathlib import Path

import numpy as np
import pytest
from onnx_bytes import one_node, tensor

import vcost

SMALL = vcost.Target("ipu2", tiles=16)
LLAMA = Path(__file__).parents[2] / "examples/configs/llama3-8b.json"


@pytest.fixture
def product(tmp_path):
    """y = x [N,32] times w [32,48], in opset 13."""
    path = tmp_path / "product.onnx"
    path.write_bytes(one_node(b"MatMul", [tensor(b"x", b"N", 32), tensor(b"w", 32, 48)]))
    return path


def test_a_model_has_the_keys_of_the_command_line(product):
    cost = vcost.model(product, target=SMALL, type="half", dims={"N": 4}, strict=True)
    assert cost["macs"] == 4 * 32 * 48
    assert cost["layers"][0]["outputShape"] == [4, 48]
    assert sum(cost["phases"].values()) == cost["cycles"] > 0
    assert cost["unmodelled"] == []


def test_advice_names_keywords_that_work(product):
    with pytest.raises(vcost.Error, match=r'as in dims={"N": 1}$'):
        vcost.model(product, target=SMALL)
    assert vcost.model(product, target=SMALL, dims={"N": 1})["macs"] == 32 * 48
    with pytest.raises(vcost.Error, match="the keyword inputs gives it the rank 1"):
        vcost.model(product, target=SMALL, inputs={"x": [1]})


@pytest.mark.filterwarnings("ignore:.*no kernel near this size")
def test_several_targets_share_a_page(product, tmp_path):
    page = tmp_path / "page.html"
    cost = vcost.model(product, target=[SMALL, "h100"], inputs={"x": (8, 32)}, html=page)
    assert [each["macs"] for each in cost["targets"]] == [8 * 32 * 48] * 2
    assert "side by side" in page.read_text(encoding="utf-8")


@pytest.mark.filterwarnings("ignore::vcost.EstimateWarning")
def test_a_language_model_counts_its_weights_in_their_type():
    costs = [
        vcost.model(LLAMA, target="h100", batch=2, prompt=16, generate=4, weight_type=stored)
        for stored in (None, "int8")
    ]
    matrices = 32 * 4096 * (2 * 4096 + 2 * 1024 + 3 * 14336)
    assert costs[0]["memory"]["weights"] - costs[1]["memory"]["weights"] == matrices
    assert costs[1]["tokensPerSecond"] == pytest.approx(2 * 4 / costs[1]["seconds"])


@pytest.mark.filterwarnings("ignore::vcost.EstimateWarning")
def test_the_example_runs(capsys):
    runpy.run_path(str(LLAMA.parents[1] / "python/networks.py"))
    assert "tokens a second; fits: True" in capsys.readouterr().out


def test_a_sequence_makes_a_sweep(product, tmp_path):
    plot = tmp_path / "plot.svg"
    keys = {"tiles": [4, 16]}
    sweep = vcost.model(product, dims={"N": range(2, 7, 2)}, settings=keys, svg=plot)
    assert [point["macs"] for point in sweep["points"]] == [n * 32 * 48 for n in (2, 4, 6)] * 2
    assert sweep["points"][-1]["at"] == {"tiles": 16, "N": 6}
    assert (
        sweep["points"][-1]["cycles"] == vcost.model(product, target=SMALL, dims={"N": 6})["cycles"]
    )
    assert plot.read_text(encoding="utf-8").count("<circle") == 6
    assert len(vcost.model(product, target=SMALL, dims={"N": [1]})["points"]) == 1


def test_two_files_are_compared(product, tmp_path):
    narrower = tmp_path / "narrower.onnx"
    narrower.write_bytes(product.read_bytes().replace(bytes([8, 48]), bytes([8, 24])))
    (change,) = vcost.model(product, narrower, target=SMALL, dims={"N": 4})["changes"]
    assert (change["op"], change["before"]["macs"], change["after"]["macs"]) == (
        "MatMul",
        6144,
        3072,
    )


def test_a_layer_gives_its_partition_and_what_crosses_its_ends(product):
    (layer,) = vcost.model(product, target=SMALL, dims={"N": 4}, programs=True)["layers"]
    plan = vcost.plan("matmul", target=SMALL, m=4, k=32, n=48, type="float")
    assert layer["partitions"] == [plan["plans"][0]["partition"]]
    assert layer["program"]["steps"]
    assert layer["bytesAfter"] == 4 * 48 * 4


def test_kept_plans_spare_the_search_until_the_registry_changes(product):
    registry, plans, asked = vcost.Registry(), vcost.Plans(), []

    def questions():
        asked.clear()
        registry.model(product, target=SMALL, dims={"N": 4}, plans=plans)
        return len(asked)

    assert questions() == 0

    @registry.estimator("poplin::ConvPartial1x1Out", override=True)
    def counted(vertex, target):
        asked.append(vertex.name)
        return vertex.replaced(target)

    assert questions() > questions()


def test_a_page_does_not_overwrite_the_network(product, error_of):
    assert "overwrite" in error_of(vcost.model, product, dims={"N": 1}, html=product).message


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"dims": {"N": -1}}, "'N' is -1"),
        ({"type": "int"}, "type"),
        ({"memory_proportion": 2}, "memory"),
        ({"weight_type": "int4"}, "weight_type is for the config.json"),
        ({"dims": {"N": range(10**12)}}, "at most 10000 points"),
        ({"dims": {"N": []}}, "'N'"),
        ({"dims": {"N": 1}, "runtime": "fast"}, "runtime 'fast'"),
        ({"dims": {"N": 1}, "runtime": {"fusez": {}}}, "fusez"),
        ({"dims": {"N": [1, 2]}, "launches": True}, "sweep"),
        ({"target": []}, "'target'"),
    ],
)
def test_a_bad_option_is_named(product, error_of, options, named):
    assert named in error_of(vcost.model, product, **options).message


def test_a_network_is_taken_as_bytes(product, error_of):
    contents = product.read_bytes()
    sweep = vcost.model(contents, target=SMALL, dims={"N": [1, 2]})
    assert [point["macs"] for point in sweep["points"]] == [32 * 48, 2 * 32 * 48]
    (change,) = vcost.model(contents, product, target=SMALL, dims={"N": 1})["changes"]
    assert change["before"] == change["after"]
    assert error_of(vcost.model, contents[:-9]).code == "bad-input"


@pytest.mark.filterwarnings("ignore::vcost.EstimateWarning")
def test_a_config_is_taken_as_a_dict(error_of):
    config = json.loads(LLAMA.read_text()) | {"num_hidden_layers": np.int64(2)}
    cost = vcost.model(config, target="h100", prompt=16, generate=4)
    longer = vcost.model(config | {"num_hidden_layers": 3}, target="h100", prompt=16, generate=4)
    layer = 4096 * (2 * 4096 + 2 * 1024 + 3 * 14336) + 2 * 4096
    assert longer["memory"]["weights"] - cost["memory"]["weights"] == 2 * layer
    assert "hidden_size" in error_of(vcost.model, config | {"hidden_size": "wide"}).message


@pytest.mark.filterwarnings("ignore:.*no kernel near this size")
def test_a_runtime_is_taken_as_a_dict(product):
    slow_host = {"base": "eager", "hostMicroseconds": {"kernel": 1000}}
    cost = vcost.model(product, target="h100", dims={"N": 4}, runtime=slow_host)
    assert cost["seconds"] == pytest.approx(1e-3, rel=0.02)


@pytest.mark.filterwarnings("ignore:.*no kernel near this size")
def test_launches_a_trace_and_the_graph_come_on_request(product, tmp_path, error_of):
    trace, keywords = tmp_path / "trace.json", {"target": "h100", "dims": {"N": 4}}
    assert not {"launches", "graphText"} & vcost.model(product, trace=trace, **keywords).keys()
    assert json.loads(trace.read_text())["traceEvents"]
    cost = vcost.model(product, launches=True, dump_graph=True, type="half", **keywords)
    (launch,) = cost["launches"]
    assert [launch["fields"][name] for name in "mkn"] == [4, 32, 48]
    assert "matmul %0 %1 : f16[4,48]" in cost["graphText"]
    assert "overwrite" in error_of(vcost.model, product, trace=product, **keywords).message


def test_the_planner_calls_a_python_estimator_from_one_thread(registry):
    callers = set()

    @registry.estimator("ConvPartial1x1Out", override=True)
    def convolve(vertex, target):
        callers.add(threading.get_ident())
        return vertex.replaced(target)

    g = vcost.Graph()
    for rows in (64, 96, 128, 160):
        g.output(g.matmul(g.input((rows, 256), "f16"), g.weight((256, 256), "f16")))
    assert registry.model(g, target="ipu2")["seconds"] == vcost.model(g, target="ipu2")["seconds"]
    assert callers == {threading.get_ident()}
