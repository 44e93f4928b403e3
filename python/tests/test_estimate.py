import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import vcost

ROOT = Path(__file__).resolve().parents[2]
SWISH = "popnn::NonLinearity1D<half,popnn::NonLinearityType::SWISH>"


def test_a_result_has_the_canonical_name_and_says_who_answered():
    assert vcost.estimate("nonlinearity1d<f16, swish>", data=1024) == vcost.Result(
        SWISH, "popnn", 1467, 2048, pytest.approx(1467 / 1.33e9), "tile", "detailed"
    )


@pytest.mark.filterwarnings("ignore::vcost.EstimateWarning")
@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("tests/data/poplibs/*.jsonl")), ids=lambda p: p.stem
)
def test_the_reference_cases_give_poplibs_numbers(path, error_of):
    for case in map(json.loads, path.read_text().splitlines()):
        keys = case.get("target", "ipu2")
        target = vcost.Target(keys.pop("base", "ipu2"), **keys) if isinstance(keys, dict) else keys

        def ask(case=case, target=target):
            fields, layouts = case.get("fields"), case.get("layouts")
            return vcost.estimate(case["vertex"], fields, target=target, layouts=layouts)

        expected = case["expect"]
        if "error" in expected:
            assert error_of(ask).field == expected["error"], case
        elif "cycles" in expected:
            result = ask()
            assert {"cycles": result.cycles, "flops": result.flops} == expected, case
        else:
            assert expected.get("minCycles", 0) <= ask().cycles <= expected["maxCycles"], case


@pytest.mark.parametrize("data", [1024.0, np.int16(1024), np.float32(1024), np.array(1024)])
def test_any_whole_number_is_a_count(data):
    assert vcost.estimate(SWISH, data=data).cycles == 1467


@pytest.mark.parametrize("data", [-1, 1.5, float("nan"), 2**64, "1024", [4], None, True, object()])
def test_a_bad_value_names_its_field(data, error_of):
    error = error_of(vcost.estimate, SWISH, data=data)
    assert (error.code, error.field) == ("bad-field", "data")


def test_errors_have_the_codes_of_the_library(error_of):
    assert error_of(vcost.estimate, "Nope").code == "unknown-vertex"
    assert error_of(vcost.estimate, "Nope<").code == "bad-name"
    assert error_of(vcost.estimate, SWISH, data=1, target="ipu9").code == "bad-target"
    assert error_of(vcost.estimate, SWISH, data=1, target="h100").code == "wrong-target"
    assert error_of(vcost.estimate, SWISH, {"data": 1}, data=2).field == "data"
    assert error_of(vcost.estimate, SWISH, data=1, layouts={"data": "Spam"}).field == "data"


def test_an_error_can_cross_between_processes(error_of):
    error = error_of(vcost.estimate, SWISH)
    copy = pickle.loads(pickle.dumps(error))
    assert (copy.code, copy.field, str(copy)) == ("bad-field", "data", str(error))


def test_a_placeholder_warns_and_strict_refuses_it(registry, error_of):
    registry.estimator("acme::Todo", fidelity="placeholder")(lambda vertex, target: 1)
    with pytest.warns(vcost.EstimateWarning, match="placeholder"):
        registry.estimate("Todo")
    with pytest.warns(vcost.EstimateWarning, match="placeholder"):
        registry.bind("Todo", [])()
    assert error_of(registry.estimate, "Todo", strict=True).code == "placeholder"


def test_a_target_takes_overrides_and_shows_its_keys(error_of):
    target = vcost.Target("ipu2", dataPathWidth=128, assumeInterleavedMemory=True, extra={"a": 0.5})
    assert (target["tiles"], target["assumeInterleavedMemory"], target["extra.a"]) == (
        1472,
        True,
        0.5,
    )
    assert target.vector_width("half") == 128 // 16
    assert vcost.Target(target, tiles=np.int64(4)) == {**target, "tiles": 4}
    assert len({target, vcost.Target(target), vcost.Target()}) == 2
    assert error_of(vcost.Target, workerContext=8).field == "workerContext"
    assert error_of(vcost.Target, workerContexts=0).code == "bad-target"


def test_a_target_file_is_read_afresh(tmp_path):
    path = tmp_path / "mine.json"
    for clock in (1e9, 2e9):
        path.write_text(json.dumps({"base": "ipu2", "clockHz": clock}))
        for given in (path, str(path)):
            assert vcost.estimate(SWISH, data=1024, target=given).seconds == pytest.approx(
                1467 / clock
            )


def test_numpy_is_imported_only_by_those_who_use_it(run_script):
    script = f"""
        import sys, vcost
        print(vcost.bind("{SWISH}", "data")(1024).cycles, "numpy" in sys.modules)
    """
    assert run_script(script) == "1467 False\n"


def test_an_explanation_adds_to_the_estimate():
    explained = vcost.explain("NonLinearity1D<half,SWISH>", data=1024)
    assert explained["cycles"] == 1467
    assert explained["flopsPerCycle"] == pytest.approx(2048 / 1467)
    assert explained["defaults"] == ["layout of data=OnePtr"]


def test_a_description_lists_the_fields(error_of):
    fields = vcost.describe("NonLinearity2D")["fields"]
    assert [(each["name"], each["required"]) for each in fields] == [("data", True), ("out", False)]
    assert error_of(vcost.describe, "NonLinearity3D").code == "unknown-vertex"
