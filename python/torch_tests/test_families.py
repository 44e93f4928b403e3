"""Each family's small config, against the module that transformers builds from it."""

import json
from pathlib import Path

import pytest
import torch
import transformers

import vcost
from vcost.torch import capture

FAMILIES = json.loads((Path(__file__).parents[2] / "targets/families/families.json").read_text())
TOKENS = 24
SIZES = {
    "vocab_size": 304,
    "hidden_size": 128,
    "intermediate_size": 160,
    "num_hidden_layers": 8,
    "num_attention_heads": 8,
    "moe_intermediate_size": 48,
    "shared_expert_intermediate_size": 80,
    "num_experts_per_tok": 2,
    "pad_token_id": 0,
}
GROUPED = {"num_key_value_heads": 2}
LATENT = {"num_key_value_heads": 8, "n_routed_experts": 16, "n_group": 1, "topk_group": 1}
# What each class needs beside the sizes, and the options that change its layers.
CASES = [
    *((name, GROUPED) for name in ["mistral", "ministral3", "mixtral", "minimax_m2", "phi3"]),
    *(
        (name, GROUPED)
        for name in ["qwen2", "qwen2_moe", "qwen3", "qwen3_moe", "gemma", "gemma2", "granite"]
    ),
    *(
        (name, GROUPED)
        for name in ["gemma3_text", "gpt_oss", "starcoder2", "cohere2", "ernie4_5", "glm4"]
    ),
    *(
        (name, GROUPED)
        for name in ["mimo_v2_flash", "olmo2", "olmo3", "olmoe", "seed_oss", "qwen3_next"]
    ),
    *((name, GROUPED) for name in ["qwen3_5_text", "qwen3_5_moe_text", "stablelm"]),
    *((name, {}) for name in ["llama", "gpt2", "gpt_bigcode", "gpt_neox", "opt", "falcon", "phi"]),
    ("llama", {"attention_bias": True, "mlp_bias": True, "head_dim": 32}),
    ("phi", {"qk_layernorm": True}),
    ("phimoe", {**GROUPED, "attention_bias": True, "lm_head_bias": True}),
    ("qwen2_moe", {**GROUPED, "decoder_sparse_step": 2, "mlp_only_layers": [3]}),
    ("opt", {"word_embed_proj_dim": 64, "do_layer_norm_before": False}),
    ("falcon", {"new_decoder_architecture": True, "num_kv_heads": 2}),
    ("falcon", {"multi_query": False, "parallel_attn": False, "bias": True}),
    ("stablelm", {**GROUPED, "qk_layernorm": True, "use_parallel_residual": True}),
    ("cohere", {"use_qk_norm": True}),
    ("ernie4_5_moe", {**GROUPED, "use_bias": True, "moe_layer_interval": 2, "moe_k": 2}),
    ("glm4_moe", {**GROUPED, "attention_bias": True, "use_qk_norm": True}),
    ("llama4_text", {**GROUPED, "interleave_moe_layer_step": 2, "intermediate_size_mlp": 96}),
    ("mllama_text_model", {**GROUPED, "cross_attention_layers": [2, 5]}),
    ("gemma4_text", {**GROUPED, "num_kv_shared_layers": 2, "use_double_wide_mlp": True}),
    (
        "gemma4_text",
        {**GROUPED, "attention_k_eq_v": True, "num_global_key_value_heads": 1}
        | {"enable_moe_block": True, "num_experts": 8, "top_k_experts": 2},
    ),
    ("deepseek_v2", {**LATENT, "q_lora_rank": None}),
    ("deepseek_v3", {**LATENT, "attention_bias": True}),
    ("deepseek_v32", LATENT),
    ("glm_moe_dsa", {**LATENT, "index_topk_freq": 3}),
    ("mamba2", {"num_heads": 4, "n_groups": 2}),
    ("nemotron_h", {**GROUPED, "hybrid_override_pattern": "ME*-MEM-", "moe_latent_size": 64}),
]
# transformers multiplies whole chunks of tokens by each other, where the graph counts the
# recurrence itself. Its Llama 4 gives every token to every expert.
COUNTED_OTHERWISE = [
    "qwen3_next",
    "qwen3_5_text",
    "qwen3_5_moe_text",
    "mamba2",
    "nemotron_h",
    "llama4_text",
]


def module_of(config):
    if config.model_type == "mllama_text_model":
        return transformers.MllamaForCausalLM(config)
    return transformers.AutoModelForCausalLM.from_config(config)


@pytest.mark.parametrize(("family", "options"), CASES)
def test_a_family_has_the_weights_and_products_of_its_module(family, options):
    given = {**SIZES, **options}
    config = transformers.AutoConfig.for_model(family, **given)
    with torch.device("meta"):
        module = module_of(config).bfloat16().eval()
    with torch.no_grad():
        layers = vcost.model(capture(module, torch.zeros(1, TOKENS, dtype=int)))["layers"]
    # A server needs only the last token's logits, and no product for its table of angles.
    macs = sum(
        layer["macs"] // (TOKENS if layer["name"].startswith("lm_head") else 1)
        for layer in layers
        if "rotary" not in layer["name"]
    )
    # Both as a user might write it, with the family's defaults, and as transformers saves it.
    for keys in ({"model_type": family, **given}, json.loads(config.to_json_string(False))):
        cost = vcost.model(keys, prompt=TOKENS, generate=1)
        assert cost["memory"]["weights"] == 2 * sum(p.numel() for p in module.parameters())
        assert cost["macs"] == macs or family in COUNTED_OTHERWISE
        assert vcost.model(keys, devices=2)["unmodelled"] == []


def test_every_family_with_layers_of_its_own_is_compared():
    own = {name for name, family in FAMILIES["families"].items() if "model" in family}
    assert own - {family for family, _ in CASES} == {"decoder", "bert", "minimax_m3_vl"}


@pytest.mark.parametrize("family", ["bert", "deberta", "deberta-v2", "roformer", "mixtral"])
def test_a_real_f32_module_takes_tokens_on_the_meta_device(family):
    config = transformers.AutoConfig.for_model(family, **SIZES | {"num_hidden_layers": 1})
    module = transformers.AutoModel.from_config(config).eval()
    result = vcost.model(capture(module, torch.empty(1, TOKENS, dtype=int, device="meta")))
    attention = 4 * 128 * 128 + 2 * TOKENS * 128
    # Mixtral routes among eight experts, and takes two with three matrices each.
    rest = 8 * 128 + 2 * 3 * 128 * 160 if family == "mixtral" else 2 * 128 * 160
    pooler = 128 * 128 if family == "bert" else 0
    layers = [layer for layer in result["layers"] if "rotary" not in layer["name"]]
    assert sum(layer["macs"] for layer in layers) == TOKENS * (attention + rest) + pooler
    assert result["unmodelled"] == []
