import json
import os

import numpy as np
import pytest

import vcost

SWISH = "NonLinearity1D<half,SWISH>"


@pytest.mark.skipif("ACME_PLUGIN" not in os.environ, reason="ctest says where the plug-in is")
def test_a_plugin_overrides_a_function_and_its_errors_arrive(registry, error_of):
    registry.estimator(SWISH, override=True)(lambda vertex, target: 100 // vertex.number("data"))
    registry.load_plugin(os.environ["ACME_PLUGIN"])
    result = registry.estimate(SWISH, data=1)
    assert (result.cycles, result.module) == (100 + 33, "acme")
    assert isinstance(error_of(registry.estimate, SWISH, data=0).__cause__, ZeroDivisionError)
    assert registry.bind("Clip<half>", "data")(np.array([24])).cycles.tolist() == [16 + 6 * (8 + 2)]
    assert error_of(registry.estimate, "Clip<half>").field == "data"


def test_an_estimator_file_adds_its_formulas(registry, tmp_path):
    path = tmp_path / "mine.json"
    entry = {"vertex": "acme::Fixed", "cycles": 12}
    path.write_text(json.dumps({"version": 1, "estimators": [entry]}))
    registry.load_estimators(path)
    assert (registry.estimate("Fixed").cycles, registry.estimate("Fixed").module) == (12, str(path))


@pytest.mark.filterwarnings("ignore::vcost.EstimateWarning")
def test_profiles_replace_the_built_in_figures(tmp_path):
    path = tmp_path / "lab.csv"
    path.write_text("device,opcode,type,clockCycles\nsm_90,tanh,bf16,41\n")
    assert (
        vcost.Registry(profiles=[path]).estimate("xla::Op<tanh,bf16>", target="h100").cycles == 41
    )


def test_a_missing_file_is_an_error(registry, tmp_path, error_of):
    missing = tmp_path / os.fsdecode(b"missing-\xff")
    for load in (registry.load_plugin, registry.load_estimators, vcost.Target):
        assert error_of(load, missing).code == "io"
    assert error_of(vcost.Registry, profiles=missing).code == "io"


def test_a_modules_target_is_named_like_any_other():
    small = vcost.Target("systolic", rows=12, columns=14, dataflow="is", extra={"banks": [1, 2]})
    assert small["extra.banks"] == [1, 2]
    assert small in {small}
    assert vcost.estimate("systolic::Matmul<s8>", m=85, n=50, k=95, target=small).cycles == 4816
    assert vcost.Registry().target("systolic", rows=8)["rows"] == 8
