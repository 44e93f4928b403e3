import json

import numpy as np
import pytest

import vcost

SMALL = vcost.Target("ipu2", tiles=16)
COPY = {"tiles": "all", "bytes": 2048}


def test_a_plan_has_the_keys_of_the_command_line():
    plan = vcost.plan("matmul", m=np.int64(64), k=32, n=48, target=SMALL, top=3)
    assert plan["flops"] == 2 * 64 * 32 * 48
    assert sum(plan["phases"].values()) == plan["cycles"]
    assert len(plan["runnersUp"]) == 2


def test_a_python_override_changes_the_plan():
    problem = {"field": (8, 8), "kernel": 1, "inChannels": 64, "outChannels": 64, "target": SMALL}
    registry = vcost.Registry()
    assert "1x1Out" in registry.plan("conv", **problem)["plans"][0]["partition"]["vertex"]

    @registry.estimator("poplin::ConvPartial1x1Out", override=True)
    def slow(vertex, target):
        return 10**9

    assert "1x1Out" not in registry.plan("conv", **problem)["plans"][0]["partition"]["vertex"]


def test_a_bad_problem_names_its_key():
    with pytest.raises(vcost.Error) as raised:
        vcost.plan("matmul", m=1, k=-1, n=1)
    assert (raised.value.code, raised.value.field) == ("bad-input", "k")


def test_short_memory_warns():
    with pytest.warns(vcost.EstimateWarning, match="memoryProportion"):
        vcost.plan("matmul", m=64, k=64, n=64, memoryProportion=0, target=SMALL)


def test_a_plan_is_costed_again_on_its_own_target_or_another(tmp_path):
    wide = vcost.Target(SMALL, exchangeBytesPerCycle=16)
    plan = vcost.plan("matmul", m=64, k=64, n=64, target=wide)
    path = tmp_path / "plan.json"
    path.write_text(json.dumps(plan))
    assert vcost.cost_plan(plan) == vcost.cost_plan(path) == plan
    assert vcost.cost_plan(plan, target=SMALL)["phases"]["exchange"] > plan["phases"]["exchange"]


def test_the_program_of_a_plan_costs_what_the_plan_does():
    plan = vcost.plan("conv", field=(8, 8), kernel=3, inChannels=16, outChannels=16, target=SMALL)
    assert vcost.graph(vcost.lower_plan(plan))["cycles"] == plan["cycles"]


def test_a_program_is_a_mapping_or_a_file(tmp_path, error_of):
    program = {"target": SMALL, "steps": [{"repeat": 3, "steps": [{"copy": [COPY]}]}]}
    once = 2048 // SMALL["memcpyBytesPerCycle"] + SMALL["launchCycles"]
    assert vcost.graph(program)["cycles"] == 3 * once
    path, trace = tmp_path / "program.json", tmp_path / "trace.json"
    path.write_text(json.dumps({"steps": [{"copy": [COPY]}]}))
    assert vcost.graph(path, target=SMALL, trace=trace)["cycles"] == once
    assert json.loads(trace.read_text())["traceEvents"]
    assert "steps[0]" in error_of(vcost.graph, {"steps": [{"copy": [{"tile": 0}]}]}).message
