"""`train=True` against the backward pass that PyTorch itself runs."""

import pytest
import timm
import torch
import transformers
from torch.utils.flop_counter import FlopCounterMode

import vcost
from vcost.torch import capture

pytestmark = pytest.mark.filterwarnings("ignore::vcost.EstimateWarning")


def run_step(model, loss_of):
    """The MACs of a real step, and the bytes that it saves beside the weights."""
    weights = {each.untyped_storage().data_ptr() for each in model.parameters()}
    saved = {}

    def note(tensor):
        storage = tensor.untyped_storage()
        if storage.data_ptr() not in weights:
            saved[storage.data_ptr()] = storage.nbytes()
        return tensor

    with FlopCounterMode(display=False) as counter:
        with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
            loss = loss_of()
        loss.backward()
    return counter.get_total_flops() // 2, sum(saved.values())


def test_a_transformer():
    config = transformers.LlamaConfig(
        hidden_size=256,
        intermediate_size=896,
        num_attention_heads=4,
        num_key_value_heads=4,
        num_hidden_layers=3,
        vocab_size=1000,
        dtype="float32",
    )
    model, ids = transformers.LlamaForCausalLM(config), torch.zeros(2, 128, dtype=torch.long)
    _, saved = run_step(model, lambda: model(ids, labels=ids, use_cache=False).loss)
    # The counter does not see into the processor's fused attention.
    model.set_attn_implementation("eager")
    macs, _ = run_step(model, lambda: model(ids, labels=ids, use_cache=False).loss)
    sizes = {"batch": 2, "micro_batch": 2, "prompt": 128, "type": "float"}
    cost = vcost.model(config.to_dict(), train=True, runtime="eager", **sizes)
    assert cost["macs"] == pytest.approx(macs, rel=1e-4)  # It has a product for its angles.
    assert cost["memory"]["savedActivations"] == pytest.approx(saved, rel=0.25)


@pytest.mark.parametrize("name", ["resnet18", "vgg11"])
def test_a_convolutional_network(name):
    model, images = timm.create_model(name, num_classes=10), torch.zeros(2, 3, 224, 224)
    macs, saved = run_step(model, lambda: model(images).sum())
    with torch.no_grad():
        cost = vcost.model(capture(model, images), train=True)
    assert not cost["lowerBound"]
    assert cost["macs"] == macs
    assert cost["memory"]["savedActivations"] == pytest.approx(saved, rel=0.25)
