import numpy as np
import pytest

import vcost

SMALL = vcost.Target("ipu2", tiles=16)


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
