from pathlib import Path

import pytest

import vcost

MODULES = Path(__file__).parents[2] / "examples" / "hlo"


class Compiled:
    def as_text(self):
        return (MODULES / "compiled.hlo").read_text()


def test_a_compiled_function_is_captured_without_jax(tmp_path):
    profile = tmp_path / "costs.pbtxt"
    cost = vcost.model(vcost.jax.capture(Compiled()), xla_profile=profile)
    assert (cost["target"], cost["runtime"], cost["macs"]) == ("h100", "xla", 4096**3)
    assert profile.read_text().count("cost_us") == 3
    with pytest.raises(TypeError, match="arguments already"):
        vcost.jax.capture(Compiled(), 1)


def test_a_profile_needs_a_compiled_module(tmp_path, error_of):
    error = error_of(vcost.model, MODULES / "layers.hlo", xla_profile=tmp_path / "costs.pbtxt")
    assert "compiled" in error.message
