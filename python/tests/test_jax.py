from pathlib import Path
from unittest.mock import Mock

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


def test_a_function_is_lowered_for_the_card_and_not_for_this_machine():
    jitted = Mock(["trace"])
    jitted.trace().lower().as_text.return_value = Compiled().as_text()
    assert vcost.model(vcost.jax.capture(jitted, 1))["macs"] == 4096**3
    jitted.trace().lower.assert_called_with(lowering_platforms=("cuda",))


def test_a_profile_needs_a_compiled_module(tmp_path, error_of):
    error = error_of(vcost.model, MODULES / "layers.hlo", xla_profile=tmp_path / "costs.pbtxt")
    assert "compiled" in error.message
