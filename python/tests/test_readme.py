import runpy
from pathlib import Path

import pytest


@pytest.mark.filterwarnings("ignore::vcost.EstimateWarning")
def test_the_planner_splits_and_fuses():
    # Sixteen rows wait for the weights, of which each of four devices reads a quarter.
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples/python/planner.py"))
    assert example["best"] == (4, True)
