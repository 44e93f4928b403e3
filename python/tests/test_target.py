import copy
import json
import os
import pickle
import time
from pathlib import Path

import pytest

import vcost

NPU = {"kind": "npu", "clockHz": 1e9, "memoryBytesPerSecond": 1e11, "extra": {"lanes": 64}}


def test_a_machine_of_any_kind_is_described_by_a_mapping(registry, error_of):
    @registry.estimator("npu::Scale<f16>")
    def scale(vertex, target):
        return vertex.number("n") // target["extra.lanes"]

    result = registry.estimate("npu::Scale<f16>", n=640, target=NPU)
    assert (result.cycles, result.runs_on, result.seconds) == (10, "device", 10 / 1e9)
    assert vcost.Target({"base": "bow", "tiles": 8}) == vcost.Target("bow", tiles=8)
    assert error_of(vcost.Target, {"kind": "npu"}).field == "clockHz"


def test_a_gpu_vertex_with_no_target_runs_on_the_h100():
    name, sizes = "gpu::Matmul<f16>", {"n": 512, "k": 512}
    cycles = vcost.estimate(name, sizes, m=512, target="h100").cycles
    assert vcost.estimate(name, sizes, m=512).cycles == cycles
    assert vcost.bind(name, "m", sizes)(512).cycles == cycles
    assert vcost.sweep(name, sizes, m=[512, 1024])["points"][0]["cycles"] == cycles


@pytest.mark.parametrize("base", ["ipu21", "h100", "systolic", NPU])
def test_a_target_survives_pickling(base):
    target = vcost.Target(base, clockHz=1e9 / 3, extra={"banks": [1, [2.5, "x"]], "tag": "8 a"})
    loaded = pickle.loads(pickle.dumps(target))
    assert loaded == target
    assert hash(loaded) == hash(target)
    assert vcost.Target(loaded, name="other") == vcost.Target(target, name="other")
    assert copy.deepcopy(target) == target


def test_an_unpickled_target_gives_the_same_estimates():
    small = vcost.Target("systolic", rows=12, columns=14, dataflow="is")
    loaded = pickle.loads(pickle.dumps(small))
    assert vcost.estimate("systolic::Matmul<s8>", m=85, n=50, k=95, target=loaded).cycles == 4816


def test_an_output_overwrites_no_input(registry, tmp_path, error_of):
    base, child, link = tmp_path / "base.json", tmp_path / "child.json", tmp_path / "link"
    formulas = tmp_path / "formulas.json"
    contents = {base: {"base": "bow"}, child: {"base": "base.json"}, formulas: {"estimators": []}}
    for path, content in contents.items():
        path.write_text(json.dumps(content))
    link.symlink_to(base)
    registry.load_estimators(formulas)
    for error in (
        error_of(registry.model, base, html=link),
        error_of(registry.graph, base, trace=link),
        error_of(registry.graph, {"steps": []}, target=child, trace=base),
        error_of(registry.sweep, "K", n=[1, 2], csv=formulas),
        error_of(registry.sweep_plans, "matmul", csv=tmp_path / "new", svg=tmp_path / "new"),
    ):
        assert "would overwrite" in error.message
    assert {path: json.loads(path.read_text()) for path in contents} == contents


def clock_of(target):
    result = vcost.estimate("NonLinearity1D<half,SWISH>", data=1024, target=target)
    return pytest.approx(result.cycles / result.seconds)


def test_a_mapping_that_changes_gives_the_new_answer(registry, error_of):
    registry.estimator("npu::Lanes")(lambda vertex, target: sum(target["extra.lanes"]))
    keys = {"kind": "npu", "clockHz": 1e9, "extra": {"lanes": [1, 2]}}
    for total in range(3, 600):
        assert [registry.estimate("Lanes", target=keys).cycles for _ in "ab"] == [total] * 2
        keys["extra"]["lanes"][0] += 1
    assert vcost.Target({"tiles": 1})["tiles"] == 1
    assert error_of(vcost.Target, {"tiles": True}).field == "tiles"
    keys["extra"] = keys
    assert error_of(vcost.Target, keys).code == "limit"


@pytest.mark.parametrize("pause", [0, 0.05])
def test_a_file_or_a_base_that_changes_gives_the_new_answer(pause, tmp_path, error_of):
    base, child = tmp_path / "base.json", tmp_path / "child.json"
    child.write_text('{"base": "base.json"}')
    for gigahertz in (1, 2, 3):
        base.write_text(f'{{"base": "ipu2", "clockHz": {gigahertz}e9}}')
        os.utime(base, (0, 0))  # As `cp -p` would.
        assert clock_of(child) == gigahertz * 1e9
        time.sleep(pause)
        assert clock_of(str(child)) == gigahertz * 1e9
    base.unlink()
    assert error_of(clock_of, child).code == "io"


def test_a_relative_path_follows_the_working_directory(tmp_path, monkeypatch):
    for gigahertz in "12":
        (tmp_path / gigahertz).mkdir()
        (tmp_path / gigahertz / "bow").write_text(f'{{"base": "ipu2", "clockHz": {gigahertz}e9}}')
    time.sleep(0.05)
    for gigahertz in "121":
        monkeypatch.chdir(tmp_path / gigahertz)
        assert clock_of(Path("bow")) == int(gigahertz) * 1e9
        assert clock_of("bow") == 1.85e9


def test_an_estimator_sees_the_target_of_each_query(registry):
    registry.estimator("acme::Tiles")(lambda vertex, target: target["tiles"])
    for tiles in range(1, 50):
        assert registry.estimate("Tiles", target=vcost.Target(tiles=tiles)).cycles == tiles
