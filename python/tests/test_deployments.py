"""Servers, training and the search, from Python."""

import pytest

import vcost

CONFIG = {
    "model_type": "llama",
    "hidden_size": 2048,
    "intermediate_size": 8192,
    "num_attention_heads": 16,
    "num_hidden_layers": 8,
    "vocab_size": 32000,
}
pytestmark = pytest.mark.filterwarnings("ignore::vcost.EstimateWarning")


@pytest.mark.parametrize(
    "options",
    [{"token_seconds": 0.004, "target": ["a100", "h100"]}, {"train": True, "batch": 8}],
)
def test_a_layout_has_the_keywords_that_give_its_figures(options, tmp_path):
    page = tmp_path / "search.html"
    layouts = vcost.search(CONFIG, total_devices=2, prompt=512, html=page, **options)["layouts"]
    assert len(layouts) >= 3
    assert layouts[0]["target"] == "h100"
    for layout in layouts:
        again = vcost.model(CONFIG, **layout["keywords"])
        assert again["tokensPerSecondPerDevice"] == layout["tokensPerSecondPerDevice"]
    assert ("frontier" in page.read_text()) != ("train" in options)


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ({"concurrency": 0}, "concurrency"),
        ({"concurrency": "most"}, "concurrency"),
        ({"concurrency": 2, "batch": 1}, "batch"),
        ({"shard": "weights"}, "shard"),
        ({"train": True, "recompute": "some"}, "recompute"),
        ({"train": True, "generate": 2}, "generate"),
    ],
)
def test_a_wrong_option_is_named(options, field):
    with pytest.raises(vcost.Error) as raised:
        vcost.model(CONFIG, **options)
    assert raised.value.field == field


def test_macs_beyond_64_bits_are_a_real_number():
    def macs(replicas):
        sizes = {"prompt": 32768, "batch": 64 * replicas, "replicas": replicas}
        return vcost.model({**CONFIG, "hidden_size": 16384}, train=True, **sizes)["macs"]

    assert macs(1024) > 2**64
    assert macs(1024) == pytest.approx(1024 * macs(1))


def test_an_operator_of_ones_own_can_have_a_gradient():
    registry = vcost.Registry()
    registry.add_operator(
        "acme.Mix",
        shapes=lambda node: [node.input()],
        lowering=lambda node: [vcost.work.Move(2 * node.input().elements)],
        gradient=lambda node, b, dy, x, w: [None, b.matmul(dy, x)],
    )
    g = vcost.Graph(registry=registry)
    g.output(g.apply("acme.Mix", g.input((64, 64), "f16"), g.weight((64, 64), "f16")))
    cost = registry.model(g, target="h100", train=True)
    assert not cost["lowerBound"]
    assert cost["memory"]["savedActivations"] == 2 * 64 * 64
