"""A capture leaves the user's objects as they were."""

import copy
import dataclasses
import queue

import pytest
import torch
import transformers
from torch import nn

import vcost
from vcost.torch import capture

SIZES = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "vocab_size": 50}
SIZES |= {"num_attention_heads": 4, "num_key_value_heads": 2}


@pytest.mark.parametrize("is_passed", [True, False])
@pytest.mark.parametrize("length", [0, 6])
@pytest.mark.parametrize("kind", ["DynamicCache", "StaticCache"])
@torch.no_grad()
def test_a_kv_cache_still_gives_the_same_logits(kind, length, is_passed):
    config = transformers.MistralConfig(**SIZES, sliding_window=8)
    model, ids = transformers.MistralForCausalLM(config).eval(), torch.arange(7)[None]
    options = {"max_cache_len": 8} if kind == "StaticCache" else {}
    cache = getattr(transformers, kind)(config=config, **options)
    if length:
        model(ids[:, :length], past_key_values=cache)
    wanted = model(ids[:, length:], past_key_values=copy.deepcopy(cache)).logits
    if is_passed:
        capture(model, ids[:, length:], past_key_values=cache)
    else:
        capture(lambda: model(ids[:, length:], past_key_values=cache))
    assert cache.get_seq_length() == length
    assert torch.equal(model(ids[:, length:], past_key_values=cache).logits, wanted)


@dataclasses.dataclass(slots=True)
class State:
    hidden: torch.Tensor
    history: list


@pytest.mark.parametrize("fails", [False, True])
def test_arguments_are_put_back(fails):
    def run(state, options):
        state.hidden = state.hidden + 1
        state.history.append(state.hidden)
        options["calls"] += 1
        return bool(state.hidden.sum()) if fails else None

    hidden, options = torch.ones(4), {"calls": 0}
    state = State(hidden, [])
    if fails:
        with pytest.raises(vcost.Error):
            capture(run, state, options)
    else:
        capture(run, state, options)
    assert (state.hidden is hidden, state.history, options) == (True, [], {"calls": 0})


TABLES = {}
last = None


class Caching(nn.Module):
    def __init__(self):
        super().__init__()
        self.tables = {}

    def forward(self, x):
        return x + self.tables.setdefault(4, torch.ones(4)) + TABLES.setdefault(4, torch.ones(4))


def test_variables_that_hold_tensors_are_put_back():
    module, hidden, shapes, messages = Caching(), None, [], queue.Queue()

    def run(x, messages):
        global last
        nonlocal hidden
        hidden = last = module(x)
        shapes.append(hidden.shape)
        messages.put("done")

    capture(run, torch.ones(4), messages)
    assert (module.tables, TABLES, hidden, last) == ({}, {}, None, None)
    assert (shapes, messages.get_nowait()) == ([(4,)], "done")


@pytest.mark.parametrize("fused", [False, True])
@pytest.mark.parametrize("is_warm", [False, True])
def test_a_scaled_step_unscales_once_and_changes_nothing(fused, is_warm):
    model, x = nn.Linear(256, 256, bias=False), torch.ones(8, 256)
    optimizer = torch.optim.AdamW(model.parameters(), fused=fused)
    scheduler = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.5)
    scaler = torch.amp.GradScaler("cpu")

    def step():
        optimizer.zero_grad()
        scaler.scale(model(x).sum()).backward()
        scaler.step(optimizer)
        scaler.update()
        scheduler.step()

    if is_warm:
        step()
    before = scaler.state_dict(), scheduler.state_dict(), optimizer.param_groups[0]["lr"]
    result = vcost.model(capture(step), launches=True)
    assert result["unmodelled"] == []
    assert result["memory"]["cache"] == pytest.approx(2 * model.weight.nbytes, abs=64)
    assert any(("fused_adamw" if fused else "addcdiv") in each["op"] for each in result["layers"])
    assert before == (scaler.state_dict(), scheduler.state_dict(), optimizer.param_groups[0]["lr"])
    step()
    assert not model.weight.grad.is_meta


def test_a_functional_call_leaves_the_modules_weights():
    model = nn.Linear(8, 4, bias=False)
    weight = model.weight

    def loss(weights, x):
        return torch.func.functional_call(model, weights, x).sum()

    per_sample = torch.vmap(torch.func.grad(loss), (None, 0))
    graph = capture(per_sample, {"weight": weight.detach()}, torch.ones(5, 3, 8))
    assert vcost.model(graph)["macs"] == 2 * 5 * 3 * 8 * 4
    assert model.weight is weight
