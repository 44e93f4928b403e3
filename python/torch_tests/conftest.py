"""These tests need PyTorch, so scripts/test-clients runs them."""

import pytest
import torch.distributed as dist
from torch.testing._internal.distributed.fake_pg import FakeStore


def pytest_configure(config):
    config.addinivalue_line("filterwarnings", "default")
    config.addinivalue_line("filterwarnings", "ignore::vcost.EstimateWarning")


def fake_world(devices):
    dist.init_process_group("fake", rank=0, world_size=devices, store=FakeStore())
    yield
    dist.destroy_process_group()


@pytest.fixture
def eight_devices():
    yield from fake_world(8)


@pytest.fixture
def two_hosts():
    yield from fake_world(16)
