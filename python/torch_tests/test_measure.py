"""`python -m vcost.measure` on a CPU, and its choice of kernels."""

import contextlib
import itertools
import json
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

import vcost
from vcost import _measure_plan, measure
from vcost._measure_card import starting_target
from vcost._measure_device import Device

COMMAND = Path(__file__).parents[2] / "build/release/bin/vcost"
# With a target, no time goes on finding the peaks.
QUICK = ["--device", "cpu", "--target", "t4", "--kinds", "matmul", "map"]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def instant(monkeypatch):
    monkeypatch.setattr(Device, "seconds", lambda self, kernel: 1e-5)


def rows():
    return [json.loads(line) for line in Path("timings.jsonl").read_text().splitlines()]


def planned(count, seed=0, types=("bf16", "f32", "f8"), suits=lambda kernel: True):
    return list(
        itertools.islice(_measure_plan.plan(types, _measure_plan.KINDS, seed, suits), count)
    )


def test_two_commands_give_an_unknown_device_its_own_numbers():
    torch.set_num_threads(1)  # Threads that share cores with other tests wait for each other.
    assert measure.main(["--device", "cpu", "--kernels", "84"]) == 0
    assert len(rows()) == 84
    command = [COMMAND, "calibrate", "timings.jsonl", "-o", "mine.json", "--json", "--folds", "0"]
    report = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    fitted = {each["set"] for each in report["sets"] if each["numbers"]}
    assert fitted == {"matmul32", "conv32", "prefill", "decode", "map", "softmax", "layernorm"}
    assert vcost.Target("mine.json")["sms"] == torch.get_num_threads()
    assert vcost.Target("timings.target.json") == vcost.Target(rows()[0]["target"])


@pytest.mark.filterwarnings("ignore::vcost.EstimateWarning")
def test_what_runs_is_what_the_row_says():
    device = Device("cpu", 0)
    for kernel in planned(40, types=["f32"], suits=lambda kernel: kernel.elements < 1e6):
        call = getattr(device, "_" + kernel.family.lower())(kernel)[0]
        fields = kernel.fields
        with FlopCounterMode(display=False) as counter:
            result = call()
        if kernel.family in ("Matmul", "Conv"):
            assert counter.get_total_flops() == vcost.estimate(kernel.vertex, fields).flops
        elif kernel.family == "Attention":
            queries = fields["batch"] * fields["heads"] * fields["queries"]
            assert result.numel() == queries * fields["headSize"]
        else:
            assert result.numel() == (fields.get("elements") or fields["rows"] * fields["columns"])


def test_the_plan_is_seeded_distinct_and_spread():
    kernels = planned(240)
    assert kernels == planned(240) != planned(240, seed=1)
    assert len({kernel.key for kernel in kernels}) == 240
    assert len({kernel.family for kernel in kernels[:12]}) == 5
    sizes = sorted(each.fields["m"] for each in kernels if each.vertex == "gpu::Matmul<bf16>")
    assert sizes[0] <= 2
    assert sizes[-1] >= 16384
    assert all(b <= 4 * a for a, b in itertools.pairwise(sizes))


def test_an_unknown_card_takes_what_it_states_and_measures_the_rest():
    gpu = SimpleNamespace(clock_rate=1_695_000, memory_clock_rate=6_251_000, memory_bus_width=384)
    a10 = SimpleNamespace(
        name="NVIDIA A10",
        architecture="sm_86",
        is_gpu=True,
        cores=72,
        cache_bytes=6 << 20,
        memory_bytes=24 << 30,
        most_bytes=3 << 30,
        properties=gpu,
    )

    def timer(kernel):
        if kernel.family == "Map":
            return kernel.bytes / 490e9
        rate = {"f32": 17e12, "tf32": 45e12, "bf16": 90e12}.get(kernel.type)
        return rate and 2 * kernel.fields["m"] ** 3 / rate

    target = vcost.Target(starting_target(a10, ["bf16", "tf32", "f8"], timer))
    # The data sheet has 600 GB/s and 31.2 TFLOP/s.
    assert target["memoryBytesPerSecond"] == pytest.approx(600e9, rel=1e-3)
    assert 2 * target["sms"] * target["fpusPerSm"] * target["clockHz"] == pytest.approx(
        31.2e12, 2e-3
    )
    assert target["matrixFlopsPerSecond.bf16"] == 120e12
    assert target["matrixFlopsPerSecond.f32"] == 60e12
    assert "matrixFlopsPerSecond.f8" not in target


def test_a_gpu_is_timed_by_replays_of_a_graph(monkeypatch):
    """On a stand-in for CUDA, where a kernel takes 20 us, and 1 ms if the host launches it."""
    cuda = SimpleNamespace(milliseconds=0.0, capturing=None)

    def kernel():
        if cuda.capturing:
            cuda.capturing.kernels += 1
        else:
            cuda.milliseconds += 1

    class Graph:
        kernels = 0

        def replay(self):
            cuda.milliseconds += 0.005 + 0.02 * self.kernels

    class Event:
        def __init__(self, enable_timing):
            self.synchronize = lambda: None

        def record(self):
            self.time = cuda.milliseconds

        def elapsed_time(self, end):
            return end.time - self.time

    @contextlib.contextmanager
    def capture(graph, stream):
        cuda.capturing = graph
        yield
        cuda.capturing = None

    device = Device("cpu", 0)
    device._stream = None
    stand_ins = {"CUDAGraph": Graph, "Event": Event, "graph": capture, "synchronize": lambda: None}
    for name, stand_in in {**stand_ins, "stream": contextlib.nullcontext}.items():
        monkeypatch.setattr(torch.cuda, name, stand_in)
    assert device._time_on_gpu([kernel] * 6) == pytest.approx(20e-6, rel=0.01)


def test_a_built_in_card_is_named(monkeypatch, instant):
    device = Device("cpu", 0)
    device.name, device.cores, device.memory_bytes = "NVIDIA L4", 58, 24 << 30
    monkeypatch.setattr(measure, "_device", lambda options: device)
    assert measure.main(["--kernels", "3"]) == 0
    assert {row["target"] for row in rows()} == {"l4"}
    assert not Path("timings.target.json").exists()


def test_an_existing_file_is_kept_unless_forced(capsys, instant):
    Path("timings.jsonl").write_text("precious")
    assert measure.main(QUICK) == 1
    assert "--force" in capsys.readouterr().err
    assert measure.main([*QUICK, "--resume"]) == 1
    assert measure.main([*QUICK, "--force", "--target", "nonesuch"]) == 1
    assert Path("timings.jsonl").read_text() == "precious"
    assert measure.main([*QUICK, "--force", "--kernels", "2"]) == 0
    assert len(rows()) == 2


def test_a_kernel_out_of_memory_is_skipped(monkeypatch, capsys):
    def seconds(self, kernel):
        if kernel.family == "Matmul":
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2 GiB")
        return 1e-5

    monkeypatch.setattr(Device, "seconds", seconds)
    assert measure.main([*QUICK, "--kernels", "6"]) == 0
    assert len(rows()) == 3
    assert "skipped 3 of gpu::Matmul<f32>: CUDA out of memory" in capsys.readouterr().err


def test_the_budget_ends_a_run(monkeypatch):
    monkeypatch.setattr(Device, "seconds", lambda self, kernel: time.sleep(0.5) or 0.5)
    assert measure.main([*QUICK, "--seconds", "1"]) == 0
    assert 1 <= len(rows()) <= 2


def test_an_interrupted_run_keeps_its_rows_and_resumes(instant):
    command = [sys.executable, "-m", "vcost.measure", "--device", "cpu"]
    with subprocess.Popen(
        command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        path = Path("timings.jsonl")
        while process.poll() is None and not (path.exists() and path.stat().st_size):
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    before = rows()
    assert measure.main(["--device", "cpu", "--resume", "--kernels", "100"]) == 0
    assert rows()[: len(before)] == before
    assert len({json.dumps([row["vertex"], row["fields"]]) for row in rows()}) == len(rows()) == 100
    assert all(row["target"] == before[0]["target"] for row in rows())


def test_importing_it_does_not_import_torch():
    code = "import sys, vcost.measure; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
