import pytest

import vcost

SMALL = vcost.Target("ipu2", tiles=16)


def field(number, *parts):
    """A short length-delimited field of a protobuf message."""
    payload = b"".join(parts)
    return bytes([number << 3 | 2, len(payload)]) + payload


def tensor(name, *dims):
    extents = (field(1, field(2, d) if isinstance(d, bytes) else bytes([8, d])) for d in dims)
    return field(1, name) + field(2, field(1, b"\x08\x01", field(2, *extents)))


@pytest.fixture
def product(tmp_path):
    """y = x [N,32] times w [32,48], in opset 13."""
    node = field(1, field(1, b"x"), field(1, b"w"), field(2, b"y"), field(4, b"MatMul"))
    inputs = field(11, tensor(b"x", b"N", 32)) + field(11, tensor(b"w", 32, 48))
    graph = field(7, node, inputs, field(12, tensor(b"y", b"N", 48)))
    path = tmp_path / "product.onnx"
    path.write_bytes(b"\x08\x08" + graph + field(8, b"\x10\x0d"))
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
