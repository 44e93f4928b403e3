import runpy
from pathlib import Path

import numpy as np
import pytest

import vcost

SQUARE = {"m": 4096, "n": 4096, "k": 4096}
pytestmark = pytest.mark.filterwarnings("ignore::vcost.EstimateWarning")


@pytest.mark.parametrize("dtype", [np.int64, np.float64])
def test_an_array_marks_what_does_not_fit(registry, error_of, dtype):
    @registry.estimator("acme::Bounded", fidelity="detailed")
    def bounded(vertex, target):
        n = int(vertex.real("n"))
        if n > 200:
            raise vcost.Error("does-not-fit", "far too long")
        return vertex.infeasible("n", "it holds 100") if n > 100 else n

    cost = registry.bind("Bounded", ["n"])(np.array([[150, 9], [300, 7]], dtype))
    assert cost.feasible.tolist() == [[False, True], [False, True]]
    assert cost.cycles[:, 1].tolist() == [9, 7]
    assert cost.seconds.argmin() == (cost.cycles + 50).astype(np.int64).argmin() == 3
    assert cost.fidelity == "detailed"
    error = error_of(registry.estimate, "Bounded", n=150)
    assert (error.code, error.field) == ("does-not-fit", "n")
    assert "it holds 100" in error.message


def test_a_sweep_marks_tiles_that_do_not_fit():
    swept = vcost.sweep("gpu::Matmul<bf16>", SQUARE, tileM=128, tileN=256, tileK=64, stages=[4, 5])
    assert [point.get("refused") for point in swept["points"]] == [None, "does-not-fit"]


def test_the_chosen_tile_can_be_given_back():
    choices = vcost.explain("gpu::Matmul<bf16>", SQUARE, tileM=64)["choices"]
    tile = {name: choices[name] for name in ("tileM", "tileN", "tileK", "stages", "splitK")}
    assert vcost.explain("gpu::Matmul<bf16>", SQUARE, **tile)["choices"] == choices


def test_the_example_prunes_to_five_that_fit():
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples/python/triton_pruning.py"))
    sizes = [(256, 256, 128), *((side, side, 64) for side in (16, 32, 48, 64, 96, 128))]
    names = [f"BLOCK_SIZE_{name}" for name in "MNK"]
    configs = [example["Config"](dict(zip(names, size, strict=True)), 3) for size in sizes]
    prune = example["pruning"]("bf16", "h100")["early_config_prune"]
    assert prune(configs, {"M": 4096, "N": 4096}, K=4096) == configs[:1:-1]
    assert prune(configs[:2], {"M": 4096, "N": 4096, "K": 4096}) == configs[1:2]
