import csv

import numpy as np
import pytest

import vcost

SWISH = "NonLinearity1D<half,SWISH>"
SMALL = vcost.Target("ipu2", tiles=4)


def test_each_point_is_the_estimate_at_its_coordinates():
    swept = vcost.sweep(SWISH, data=np.array([100, 200]), settings={"workerContexts": range(4, 7)})
    assert len(swept["points"]) == 6
    for point in swept["points"]:
        target = vcost.Target(workerContexts=point["at"]["workerContexts"])
        assert (
            point["cycles"] == vcost.estimate(SWISH, data=point["at"]["data"], target=target).cycles
        )


def test_a_flat_list_is_one_value_of_a_key_that_takes_a_list():
    assert len(vcost.sweep("NonLinearity2D<half,SWISH>", data=[64, 7])["points"]) == 1
    assert len(vcost.sweep("NonLinearity2D<half,SWISH>", data=[[64], [7]])["points"]) == 2
    conv = {"kernel": 1, "inChannels": 4, "outChannels": 4, "target": SMALL}
    assert len(vcost.sweep_plans("conv", field=(4, 6), **conv)["points"]) == 1
    assert len(vcost.sweep_plans("conv", field=[(4, 4), (6, 6)], **conv)["points"]) == 2


def test_a_sweep_of_plans_gives_points_a_table_and_a_plot(tmp_path):
    table, plot = tmp_path / "plans.csv", tmp_path / "plans.svg"
    swept = vcost.sweep_plans(
        "matmul", m=[16, 32, 64], k=32, n=8, settings={"tiles": [4, 8]}, csv=table, svg=plot
    )
    expected = [
        vcost.plan("matmul", m=m, k=32, n=8, target=vcost.Target(tiles=tiles))["cycles"]
        for tiles in (4, 8)
        for m in (16, 32, 64)
    ]
    assert [point["cycles"] for point in swept["points"]] == expected
    assert [
        int(row["cycles"]) for row in csv.DictReader(table.read_text().splitlines())
    ] == expected
    assert "tiles=8" in plot.read_text()


def test_a_key_changes_the_targets_that_have_it(registry):
    registry.estimator("acme::Any")(lambda vertex, target: target.get("tiles", 0))
    with pytest.warns(vcost.EstimateWarning, match="'tiles' does not apply to h100"):
        swept = registry.sweep("acme::Any", target=["bow", "h100"], settings={"tiles": 8})
    assert [point["cycles"] for point in swept["points"]] == [8, 0]


@pytest.mark.parametrize(
    ("keys", "code"),
    [
        ({"m": range(1, 10**30)}, "limit"),
        ({"m": range(1, 102), "settings": {"tiles": range(1, 101)}}, "limit"),
        ({"m": []}, "bad-input"),
        ({"m": [8, 16], "svg": "never.svg", "plot": "speed"}, "bad-input"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_work(keys, code, error_of):
    assert error_of(vcost.sweep_plans, "matmul", k=8, n=8, **keys).code == code


def test_each_point_has_the_keys_and_the_types_of_json(registry):
    registry.estimator("acme::Odd")(lambda v, t: v.number("n") % 2 or v.reject("n", "is even"))
    with pytest.warns(vcost.EstimateWarning) as caught:
        swept = registry.sweep("Odd", n=[1, 2, 3, 5], target=vcost.Target(clockHz=1e9))
    fine = {"cycles": 1, "flops": 0, "seconds": 1e-9, "runsOn": "tile", "fidelity": "rough"}
    points = [{"at": {"n": n}, **fine} for n in (1, 2, 3, 5)]
    points[1].update(dict.fromkeys(fine), refused="acme::Odd: field 'n' is even")
    warned = [str(each.message) for each in caught]
    expected = {"vertex": "acme::Odd", "module": __name__, "points": points, "warnings": warned}
    assert repr(swept) == repr(expected)
    keys = {"extra.x": [-1, 0.5, True]}
    with pytest.warns(vcost.EstimateWarning, match="no effect"):
        mixed = registry.sweep("Odd", n=1, target=["bow", "ipu1"], settings=keys)
    assert repr([point["at"] for point in mixed["points"]]) == repr(
        [{"target": name, "extra.x": x} for name in ("bow", "ipu1") for x in (-1, 0.5, "true")]
    )
