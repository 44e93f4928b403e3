// A language model's config.json, costed as a batch, a server or a step of training.

#include "frontends/transformer/architecture.hpp"
#include "fuzz/fuzzers/harness.hpp"

namespace vcost::fuzz {
namespace {

void readLanguageModel(std::string_view input) {
  const auto language = model::LanguageModel::fromFile(MemoryFile(input).path());
  Dice dice(static_cast<unsigned>(input.size()));
  model::Request request{
      .batch = 1 + dice.below(300), .prompt = 1 + dice.below(9000), .generate = 1 + dice.below(3)};
  const std::size_t use = dice.below(3);
  if (use == 1) {
    request.concurrency = std::exchange(request.batch, 1);
  }
  const model::NetworkCost cost =
      model::costOf(language, request, builtins(), h100(),
                    {.runtime = dice.pick(std::array{"eager", "vllm"}),
                     .devices = 1 + dice.below(2),
                     .stages = language.architecture->blocks.size() < 4 ? 2U : 1U,
                     .training = use == 2 ? std::optional(model::Training()) : std::nullopt});
  claim("it is no faster than the peak", [&] { return cost.shareOfPeak() <= 1; });
}

Texts configSeeds() {
  Texts seeds{
      R"({"model_type":"llava","dtype":"bfloat16","text_config":{"model_type":"qwen2_moe","hidden_size":64,
      "intermediate_size":96,"num_attention_heads":4,"num_key_value_heads":2,"num_hidden_layers":3,"vocab_size":9,"num_experts":4,
      "num_experts_per_tok":2,"shared_expert_intermediate_size":32,"mlp_only_layers":[1]},
      "quantization_config":{"quant_method":"compressed-tensors","config_groups":{"g":{"weights":
      {"num_bits":4,"type":"int","group_size":32},"input_activations":{}}},"ignore":["re:.*gate","lm_*"]}})",
      R"({"model_type":"glm_moe_dsa","num_hidden_layers":5,"index_topk_pattern":"FSSFS","quantization_config":
      {"quant_algo":"MIXED_PRECISION","quantized_layers":{"model.layers.4.mlp":{"quant_algo":"NVFP4"}}}})",
      R"({"model_type":"nemotron_h","hybrid_override_pattern":"M*E-","moe_latent_size":64,"time_step_limit":[0,Infinity]})",
      R"({"model_type":"qwen3_next","num_hidden_layers":4,"quantization_config":{"quant_method":"gptq","bits":3}})",
      R"({"model_type":"gemma4_text","num_hidden_layers":7,"num_kv_shared_layers":1})"};
  for (const std::string name : {"gemma2-2b", "gpt2", "mistral-7b", "qwen3-30b-a3b"}) {
    seeds.push_back(projectFile("tests/data/configs/" + name + ".json"));
  }
  return seeds;
}

} // namespace

Fuzzer configFuzzer() { return {"config", readLanguageModel, configSeeds}; }

} // namespace vcost::fuzz
