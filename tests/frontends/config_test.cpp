#include "support/costing.hpp"
#include "support/shell.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::testing::configs {
namespace {

using namespace model;

/// Two layers of 8 heads of 64.
std::string tiny(std::string_view type, std::string_view more = "") {
  return fmt::format(R"({{{} "model_type": "{}", "hidden_size": 512, "intermediate_size": 1024,
      "num_attention_heads": 8, "num_hidden_layers": 2, "vocab_size": 1000}})",
                     more, type);
}

NetworkCost costOfConfig(const std::string& config, CostOptions options = {},
                         const FamilyChoice& family = {}, std::string_view target = "h100") {
  options.keepsLaunches = true;
  return costOf(LanguageModel::fromJson(config, family), {.prompt = 100, .generate = 28},
                builtins(), builtins().target(std::string(target)), options);
}

Error errorIn(const std::string& config, const FamilyChoice& family = {}) {
  return errorOf([&] { static_cast<void>(LanguageModel::fromJson(config, family)); });
}

std::ptrdiff_t launchesOf(const NetworkCost& cost, std::string_view vertex) {
  return std::ranges::count(cost.timeline.launches, vertex, &Launch::vertex);
}

constexpr std::uint64_t kOfAttention = 2ULL * 4 * 512 * 512;
constexpr std::uint64_t kOfFeedForward = 2ULL * 3 * 512 * 1024;
constexpr std::uint64_t kAll = kOfAttention + kOfFeedForward;
constexpr std::uint64_t kRestBytes = 2ULL * ((2 * 1000 * 512) + (5 * 512));

TEST_CASE("Each format has its own bytes for each matrix", "[frontends]") {
  const auto [format, bytes] = GENERATE(table<std::string, std::uint64_t>({
      {R"("quant_method": "fp8", "weight_block_size": [128, 128])", kAll + (kAll / 128 / 128 * 4)},
      {R"("quant_algo": "NVFP4")", (kAll / 2) + (kAll / 16)},
      {R"("quant_method": "mxfp4")", (kAll / 2) + (kAll / 32)},
      {R"("quant_method": "gptq", "bits": 3, "group_size": 64)",
       (kAll * 3 / 8) + (kAll / 64 * 19 / 8)},
      {R"("quant_method": "bitsandbytes", "load_in_4bit": true)", (kAll / 2) + (kAll / 64 * 4)},
      {R"("quant_algo": "FP8", "exclude_modules": ["model.layers.1.self_attn*"])",
       kAll + (kOfAttention / 2)},
      {R"("quant_method": "fp8", "modules_to_not_convert": ["gate", "model.layers.10"])", kAll},
      {R"("quant_algo": "MIXED_PRECISION", "quantized_layers": {"model.layers.0.mlp": {"quant_algo": "FP8"}})",
       (2 * kAll) - (kOfFeedForward / 2)},
      {R"("quant_method": "compressed-tensors", "ignore": ["lm_head", "re:.*\\d\\.mlp"],
          "config_groups": {"g": {"targets": ["Linear"], "weights": {"num_bits": 4, "group_size": 32}}})",
       (kOfAttention / 2) + (kOfAttention / 16) + (2 * kOfFeedForward)},
  }));
  INFO(format);
  const std::string config =
      tiny("llama", fmt::format(R"("quantization_config": {{{}}},)", format));
  CHECK(costOfConfig(config).memory.weights == bytes + kRestBytes);
}

TEST_CASE("A file beside the config gives the quantisation and the cache's type", "[frontends]") {
  const TemporaryFolder folder;
  static_cast<void>(folder.file("config.json", tiny("llama", R"("limits": [0.0, Infinity],)")));
  static_cast<void>(
      folder.file("hf_quant_config.json",
                  R"({"quantization": {"quant_algo": "FP8", "kv_cache_quant_algo": "FP8"}})"));
  const Memory memory = costOf(LanguageModel::fromFile(folder.path("")),
                               {.prompt = 100, .generate = 28}, builtins(), Target::named("h100"))
                            .memory;
  CHECK(memory.weights == kAll + kRestBytes);
  CHECK(memory.cache == 2 * 2 * 128 * 512);
}

TEST_CASE("A narrow type widens nothing, and four bits spare attention beside experts",
          "[frontends]") {
  const auto weights = [](const std::string& config, Element type) {
    return costOfConfig(config, {.element = type}).memory.weights;
  };
  const std::string narrow = tiny("llama", R"("quantization_config": {"quant_algo": "NVFP4"},)");
  CHECK(weights(narrow, Element::F8) == (kAll * 9 / 16) + kRestBytes);
  CHECK(weights(tiny("llama"), Element::F4) == (kAll * 9 / 16) + kRestBytes);
  CHECK(weights(tiny("mixtral"), Element::F4) ==
        (2 * kOfAttention) + (8 * kOfFeedForward * 9 / 16) + (2ULL * 2 * 512 * 8) + kRestBytes);
}

TEST_CASE("What is not understood is refused by its key", "[frontends]") {
  const auto [keys, field] = GENERATE(table<std::string, std::string>({
      {R"("quantization": {"bits": 4},)", "quantization"},
      {R"("quantization_config": {"quant_method": "aqlm"},)", "quant_method"},
      {R"("quantization_config": {"quant_algo": "W2A2"},)", "quant_algo"},
      {R"("quantization_config": {"quant_method": "gptq", "bits": 4, "dynamic": {"x": 1}},)",
       "dynamic"},
      {R"("quantization_config": {"quant_method": "fp8", "ignore": ["re:("]},)", "ignore"},
      {R"("layer_types": ["full_attention"],)", "layer_types"},
      {R"("layer_types": ["full_attention", "novel"],)", "layer_types"},
      {R"("limit": -Infinity, "max_position_embeddings": NaN,)", "max_position_embeddings"},
      {R"("head_dim": 1.5,)", "head_dim"},
      {R"("num_key_value_heads": "two",)", "num_key_value_heads"},
      {R"("tie_word_embeddings": "yes",)", "tie_word_embeddings"},
      {R"("hidden_act": "novel",)", "hidden_act"},
  }));
  CHECK(errorIn(tiny("llama", keys)).field() == field);
}

TEST_CASE("An unknown family is refused, or is like another, or is in a file", "[frontends]") {
  CHECK(mentions(errorIn(tiny("novel")), "'novel' is unknown"));
  CHECK(mentions(errorIn(tiny("bert")), "encoder"));
  const NetworkCost like = costOfConfig(tiny("novel"), {}, {.like = "llama"});
  CHECK(like.memory.weights == (2 * kAll) + kRestBytes);
  CHECK(like.fidelity() == Fidelity::Rough);

  const TemporaryFolder folder;
  const auto family = [&](std::string_view properties) {
    return FamilyChoice{
        .file = folder.file(
            "own.json",
            fmt::format(R"({{"families": {{"novel": {{"base": "llama", "model": {{{}}}}}}}}})",
                        properties))};
  };
  CHECK(costOfConfig(tiny("novel"), {},
                     family(R"-("intermediate": "intermediate_size * (3 if i % 2 else 1)")-"))
            .memory.weights == (2 * (kAll + kOfFeedForward)) + kRestBytes);
  CHECK(mentions(errorIn(tiny("novel"), family(R"("hedas": 1)")), "heads"));
  CHECK(mentions(errorIn(tiny("novel"), family(R"("heads": "1 +")")), "unexpected"));
  CHECK(mentions(errorIn(tiny("novel"), family(R"("heads": "kvHeads")")), "itself"));
  CHECK(mentions(errorIn(tiny("novel"), family(R"("heads": "n_heads")")), "defaults"));
}

FamilyChoice familyWith(const TemporaryFolder& folder, std::string_view property,
                        std::string_view expression) {
  return {.file = folder.file("own.json", fmt::format(R"({{"families": {{"novel": {{"base": "llama",
              "defaults": {{"sizes": [3, 5, 7]}}, "model": {{"{}": "{}"}}}}}}}})",
                                                      property, expression))};
}

TEST_CASE("A family's expressions have the values that Python gives them", "[frontends]") {
  const auto [expression, value] = GENERATE(table<std::string, std::uint64_t>({
      {"1 + (0 < 5 < 2)", 1},
      {"1 + (3 > 2 > 1 == 1)", 2},
      {"1 + (2 < 1 < 1 // 0)", 1},
      {"1 + ((0 < 5) < 2)", 2},
      {"1 + (2 in [1, 2]) + 2 * (2 in (1, 3)) + 4 * (2 not in (1,))", 6},
      {"1 + (not 5 in sizes) + 2 * (4 not in sizes)", 3},
      {"1 + (sizes == [3, 5, 7]) + 2 * ('id' in 'sliding')", 4},
      {"sizes[-1] + [1, 2, 4][-3] + len([]) + len((8, 9))", 10},
      {"-7 // 2 * -1 + -7 % 3", 6},
      {"[] or 3", 3},
  }));
  INFO(expression);
  const TemporaryFolder folder;
  CHECK(costOfConfig(tiny("novel"), {},
                     familyWith(folder, "intermediate", "1024 * (" + expression + ")"))
            .memory.weights == (2 * (kOfAttention + (value * kOfFeedForward))) + kRestBytes);
}

TEST_CASE("A fault in an expression names its property, or else the key", "[frontends]") {
  const auto [property, expression, field] = GENERATE(table<std::string, std::string, std::string>({
      {"intermediate", "hidden // i", "intermediate"},
      {"intermediate", "None + 1", "intermediate"},
      {"intermediate", "[1][i]", "intermediate"},
      {"intermediate", "sizes[-4]", "sizes"},
      {"hidden", "128 * (i + 1)", "hidden"},
  }));
  const TemporaryFolder folder;
  CHECK(errorIn(tiny("novel"), familyWith(folder, property, expression)).field() == field);
}

TEST_CASE("A layer's experts are all quantised alike, or it is refused", "[frontends]") {
  const auto without = [](std::string_view modules) {
    return tiny("mixtral", fmt::format(R"("quantization_config": {{"quant_method": "fp8",
                                           "modules_to_not_convert": [{}]}},)",
                                       modules));
  };
  for (const char* some : {R"("model.layers.1.block_sparse_moe.experts.0.w2")", R"("experts.7.w2")",
                           R"("*.experts.3.*")", R"-("re:.*experts\\.[4-6]\\.w1")-"}) {
    CHECK(mentions(errorIn(without(some)), "are quantised differently"));
  }
  CHECK(costOfConfig(without(R"-("re:.*layers\\.1\\..*experts\\.\\d\\.w2")-")).memory.weights ==
        costOfConfig(without("")).memory.weights + (8ULL * 512 * 1024));
}

TEST_CASE("The number of experts is read under transformers' other name for it", "[frontends]") {
  const auto [type, usual, other] = GENERATE(table<std::string, std::string, std::string>({
      {"deepseek_v3", "n_routed_experts", "num_local_experts"},
      {"deepseek_v2", "n_routed_experts", "num_experts"},
      {"glm4_moe", "n_routed_experts", "num_local_experts"},
      {"ernie4_5_moe", "moe_num_experts", "num_experts"},
      {"olmoe", "num_experts", "num_local_experts"},
  }));
  const auto weights = [family = type](const std::string& key, int experts) {
    const std::string keys = fmt::format(R"("{}": {}, "num_experts_per_tok": 2,
        "first_k_dense_replace": 0, "moe_intermediate_size": 1024,)",
                                         key, experts);
    return costOfConfig(tiny(family, keys)).memory.weights;
  };
  CHECK(weights(other, 6) == weights(usual, 6));
  // In at least one layer, one more expert has three matrices of 512 by 1024 halves.
  CHECK(weights(other, 7) >= weights(other, 6) + (3ULL * 512 * 1024 * 2));
}

TEST_CASE("An unknown model around a known text model is named in a warning", "[frontends]") {
  const auto warnings = [](std::string_view outer) {
    return warningsWith(costOfConfig(fmt::format(R"({{"model_type": "{}", "text_config": {}}})",
                                                 outer, tiny("llama"))),
                        "is unknown");
  };
  CHECK(warnings("novel_vl") == 1);
  CHECK(warnings("llava") == 0);
}

TEST_CASE("A model with no language head has no weights for one", "[frontends]") {
  CHECK(costOfConfig(tiny("llama", R"("architectures": ["LlamaModel"],)")).memory.weights ==
        (2 * kAll) + kRestBytes - (2ULL * 1000 * 512));
}

TEST_CASE("Latent attention is expanded for a prompt, and absorbed for a token", "[frontends]") {
  const std::string config =
      tiny("deepseek_v3", R"("first_k_dense_replace": 1, "n_routed_experts": 16,)");
  const NetworkCost cost = costOfConfig(config, {.devices = 2});
  CHECK(launchesOf(cost, "gpu::Attention<f16>") == 2);
  CHECK(launchesOf(cost, "gpu::LatentAttention<f16>") > 0);
  CHECK(launchesOf(cost, "gpu::Experts<f16>") > 0);
  // Every device has all of the cache.
  CHECK(cost.memory.cache == 2 * 128 * (512 + 64) * 2);
  CHECK_FALSE(costOfConfig(config, {}, {}, "systolic").isLowerBound());
}

TEST_CASE("A state-space layer's state does not grow, and devices share it", "[frontends]") {
  const std::string config = tiny("mamba2", R"("num_heads": 16, "n_groups": 2,)");
  const std::uint64_t state = 2ULL * ((16 * 128 * 64 * 4) + (3 * ((16 * 64) + (2 * 2 * 128)) * 2));
  CHECK(costOfConfig(config).memory.cache == state);
  CHECK(costOfConfig(config, {.devices = 2}).memory.cache == state / 2);
  CHECK(launchesOf(costOfConfig(config), "gpu::StateSpace<mamba2,f16>") > 0);
  CHECK(launchesOf(costOfConfig(config), "gpu::CausalConv<f16>") > 0);
  CHECK_FALSE(costOfConfig(config, {}, {}, "tpu_v5e").isLowerBound());
}

TEST_CASE("Each device makes a lone head of keys for itself", "[frontends]") {
  const std::string attending = tiny("llama", R"("num_key_value_heads": 1,)");
  CHECK(costOfConfig(attending, {.devices = 2}).memory.cache ==
        costOfConfig(attending).memory.cache);
  const std::string recurrent = tiny("mamba2", R"("num_heads": 16, "n_groups": 1,)");
  CHECK(costOfConfig(recurrent, {.devices = 2}).macs() == costOfConfig(recurrent).macs());
  // So they exchange no more than with a head each.
  CHECK(
      costOfConfig(attending, {.devices = 2}).collectiveBytes ==
      costOfConfig(tiny("llama", R"("num_key_value_heads": 2,)"), {.devices = 2}).collectiveBytes);
  CHECK(costOfConfig(recurrent, {.devices = 2}).collectiveBytes ==
        costOfConfig(tiny("mamba2", R"("num_heads": 16, "n_groups": 2,)"), {.devices = 2})
            .collectiveBytes);
}

} // namespace
} // namespace vcost::testing::configs
