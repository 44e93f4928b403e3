import pytest
from onnx_bytes import one_node, tensor

import vcost

SMALL = vcost.Target("ipu2", tiles=16)


@pytest.fixture
def product(tmp_path):
    """y = x [N,32] times w [32,48], in opset 13."""
    path = tmp_path / "product.onnx"
    path.write_bytes(one_node(b"MatMul", [tensor(b"x", b"N", 32), tensor(b"w", 32, 48)]))
    return path


def test_a_model_has_the_keys_of_the_command_line(product):
    cost = vcost.model(product, target=SMALL, type="half", dims={"N": 4}, strict=True)
    assert cost["macs"] == 4 * 32 * 48
    assert cost["layers"][0]["outputShape"] == [4, 48]
    assert sum(cost["phases"].values()) == cost["cycles"] > 0
    assert cost["unmodelled"] == []


def test_several_targets_share_a_page(product, tmp_path):
    page = tmp_path / "page.html"
    cost = vcost.model(product, target=[SMALL, "h100"], inputs={"x": (8, 32)}, html=page)
    assert [each["macs"] for each in cost["targets"]] == [8 * 32 * 48] * 2
    assert "side by side" in page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"dims": {"N": -1}}, "'N' is -1"),
        ({"type": "int"}, "type"),
        ({"memory_proportion": 2}, "memory"),
    ],
)
def test_a_bad_option_is_named(product, error_of, options, named):
    assert named in error_of(vcost.model, product, **options).message
