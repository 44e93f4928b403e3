import json
import re
from pathlib import Path

import pytest

import vcost

ROOT = Path(__file__).parents[2]
NPU = {"kind": "npu", "clockHz": 1e9, "memoryBytesPerSecond": 1e11}
ROWS = [{"vertex": "npu::Scan", "n": 2**i, "cycles": 700 + 5 * 2**i} for i in range(4, 16)]


@pytest.fixture
def scan(registry):
    numbers = vcost.TunableSet(
        "scan", setup=vcost.Tunable(100, 10, 10_000), each=vcost.Tunable(2, 0.5, 50)
    )

    @registry.estimator("npu::Scan", tunables=numbers)
    def estimate(vertex, target):
        launch, compute = round(vertex.tuned("setup")), vertex.tuned("each") * vertex.number("n")
        return vcost.Estimate(launch + round(compute), launch=launch, compute=round(compute / 2))

    return registry


def test_the_version_is_the_projects():
    assert re.search(rf"VERSION {vcost.__version__}\n", (ROOT / "CMakeLists.txt").read_text())


def test_a_python_estimator_is_calibrated(scan, tmp_path):
    with pytest.warns(vcost.EstimateWarning, match="priors stand in"):
        assert scan.estimate("npu::Scan", n=10, target=NPU).cycles == 120
    report = scan.calibrate(ROWS, target=NPU, output=tmp_path / "chip.json")
    assert report["sets"][0]["after"]["p90Percent"] < 2
    for chip in (report["calibrated"], tmp_path / "chip.json"):
        result = scan.estimate("npu::Scan", n=1000, target=chip)
        assert (result.cycles, result.fidelity) == (pytest.approx(5700, rel=0.01), "fitted")
    assert scan.validate(ROWS, target=report["calibrated"], max_error=2)["count"] == 12
    with pytest.raises(vcost.Error, match="more than"):
        scan.validate(ROWS, target=NPU, max_error=2)


@pytest.mark.filterwarnings("ignore::vcost.EstimateWarning")
def test_parts_reach_the_explanation(scan):
    parts = scan.explain("npu::Scan", n=10, target=NPU)["breakdown"]
    assert [(part["name"], part["amount"]) for part in parts] == [
        ("launch", 100),
        ("compute", 10),
        ("memory", 10),
    ]


def test_rows_and_files_give_the_same_fit(registry, tmp_path):
    queries = [
        {"vertex": row["vertex"], "fields": {"n": row["n"]}, "expect": {"cycles": row["cycles"]}}
        for row in ROWS
    ]
    path = tmp_path / "rows.jsonl"
    path.write_text("\n".join(map(json.dumps, queries)))
    fitted = registry.fit(ROWS, target=NPU, output=tmp_path / "fitted.json")
    assert fitted == registry.fit(queries, target=NPU) == registry.fit(path, target=NPU)
    registry.load_estimators(tmp_path / "fitted.json")
    assert registry.estimate("npu::Scan", n=1000, target=NPU).cycles == 5700
    with pytest.raises(vcost.Error, match="overwrite"):
        registry.fit(path, output=path)


def test_mistakes_are_named(scan):
    with pytest.raises(vcost.Error, match="prior from 1 to 2"):
        vcost.TunableSet("s", rate=vcost.Tunable(5, 1, 2))
    with pytest.raises(vcost.Error, match="paths"):
        scan.calibrate([])
    with pytest.raises(vcost.Error, match=r"run 1.*bacth"):
        scan.calibrate_runtime([{"file": "x.json", "seconds": 1, "bacth": 2}], "vllm")


@pytest.mark.filterwarnings("ignore::vcost.EstimateWarning")
def test_a_runtime_is_calibrated_from_rows_or_a_file(registry, tmp_path):
    config = str(ROOT / "examples/configs/llama3-8b.json")
    slow = {"base": "vllm", "hostMicroseconds": {"step": 3000}}
    times = {
        batch: registry.model(config, batch=batch, prompt=128, runtime=slow)["seconds"]
        for batch in (1, 4, 16, 64)
    }
    rows = [{"file": config, "batch": n, "prompt": 128, "seconds": t} for n, t in times.items()]
    path = tmp_path / "runs.jsonl"
    path.write_text(
        "\n".join(
            json.dumps({"file": config, "args": ["--batch", n, "--prompt=128"], "seconds": t})
            for n, t in times.items()
        )
    )
    for runs in (rows, path):
        report = registry.calibrate_runtime(runs, "vllm", fit="hostMicroseconds.step")
        assert report["numbers"]["hostMicroseconds.step"] == pytest.approx(3000, rel=0.05)
        again = registry.model(config, batch=4, prompt=128, runtime=report["calibrated"])
        assert again["seconds"] == pytest.approx(times[4], rel=0.02)
