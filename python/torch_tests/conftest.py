"""These tests need PyTorch, so scripts/test-clients runs them."""

import pytest
import torch.distributed as dist
from torch.testing._internal.distributed.fake_pg import FakeStore


def pytest_configure(config):
    config.addinivalue_line("filterwarnings", "default")
    config.addinivalue_line("filterwarnings", "ignore::vcost.EstimateWarning")


@pytest.fixture
def eight_devices():
    dist.init_process_group("fake", rank=0, world_size=8, store=FakeStore())
    yield
    dist.destroy_process_group()
