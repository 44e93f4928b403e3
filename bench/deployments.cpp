// Searches, sweeps and steps of training, from start to exit, against one estimate.

#include "process.hpp"

#include <fmt/core.h>

namespace vcost::bench {
namespace {

constexpr const char* kLlama70b = VCOST_TEST_DATA "/configs/llama2-70b.json";

void estimateOnce(benchmark::State& state) {
  timeProcess(state, {VCOST_PROGRAM, "estimate", "NonLinearity1D<half,SWISH>", "data=1024"});
}
BENCHMARK(estimateOnce)->Name("Search/baseline")->UseManualTime();
BENCHMARK(estimateOnce)->Name("Large search/baseline")->UseManualTime();
BENCHMARK(estimateOnce)->Name("Model sweep/baseline")->UseManualTime();
BENCHMARK(estimateOnce)->Name("Train/baseline")->UseManualTime();

void searchServer(benchmark::State& state) {
  timeProcess(state, {VCOST_PROGRAM, "search", kLlama70b, "--target", "h200", "--total-devices",
                      "16", "--prompt", "4000", "--generate", "500", "--first-token-seconds", "0.6",
                      "--token-seconds", "0.02"});
}
BENCHMARK(searchServer)->Name("Search/70B on 16 devices")->UseManualTime();

/// With the sizes of DeepSeek-V3.
void searchExperts(benchmark::State& state) {
  const ScratchFile config(".json", R"({"model_type": "deepseek_v3", "hidden_size": 7168,
      "intermediate_size": 18432, "moe_intermediate_size": 2048, "n_routed_experts": 256,
      "n_shared_experts": 1, "num_experts_per_tok": 8, "first_k_dense_replace": 3,
      "num_attention_heads": 128, "q_lora_rank": 1536, "kv_lora_rank": 512, "v_head_dim": 128,
      "qk_nope_head_dim": 128, "qk_rope_head_dim": 64, "num_hidden_layers": 61,
      "vocab_size": 129280, "torch_dtype": "bfloat16"})");
  timeProcess(state, {VCOST_PROGRAM, "search", config.path(), "--target", "h200", "--type", "fp8",
                      "--total-devices", "64", "--prompt", "2000", "--generate", "500"});
}
BENCHMARK(searchExperts)->Name("Large search/256 experts on 64 devices")->Apply(processRuns<3>);

void searchTraining(benchmark::State& state) {
  timeProcess(state, {VCOST_PROGRAM, "search", kLlama70b, "--train", "--total-devices", "256",
                      "--batch", "1024", "--prompt", "4096"});
}
BENCHMARK(searchTraining)->Name("Large search/training 70B on 256 devices")->Apply(processRuns<3>);

void sweepSizes(benchmark::State& state, const char* prompts, const char* generated) {
  timeProcess(state, {VCOST_PROGRAM, "model", kLlama70b, "--devices", "8", "--batch", "1:100",
                      "--prompt", prompts, "--generate", generated, "--csv"});
}
BENCHMARK_CAPTURE(sweepSizes, two, "32:3200:32", "128")
    ->Name("Model sweep/10,000 batches and prompts")
    ->Apply(processRuns<3>);
BENCHMARK_CAPTURE(sweepSizes, three, "128:1280:128", "128:1280:128")
    ->Name("Model sweep/10,000 batches, prompts and lengths")
    ->Apply(processRuns<3>);

/// Llama 3.1 405B, on 16 stages of 8 devices.
template <int Layers, int Replicas, int MicroBatches> void trainLlama(benchmark::State& state) {
  const ScratchFile config(".json", fmt::format(R"({{"model_type": "llama", "hidden_size": 16384,
      "intermediate_size": 53248, "num_attention_heads": 128, "num_key_value_heads": 8,
      "num_hidden_layers": {}, "vocab_size": 128256, "torch_dtype": "bfloat16"}})",
                                                Layers));
  timeProcess(state, {VCOST_PROGRAM,
                      "model",
                      config.path(),
                      "--train",
                      "--prompt",
                      "8192",
                      "--devices",
                      "8",
                      "--stages",
                      "16",
                      "--sequence-parallel",
                      "--shard",
                      "optimizer",
                      "--recompute",
                      "all",
                      "--set",
                      "memoryBytes=1e12",
                      "--replicas",
                      std::to_string(Replicas),
                      "--batch",
                      std::to_string(Replicas * MicroBatches)});
}
BENCHMARK(trainLlama<126, 32, 64>)->Name("Train/405B on 4096 devices")->UseManualTime();
BENCHMARK(trainLlama<504, 32, 64>)->Name("Train/4 times the layers")->UseManualTime();
BENCHMARK(trainLlama<126, 128, 256>)
    ->Name("Train/4 times the replicas and micro-batches")
    ->UseManualTime();

} // namespace
} // namespace vcost::bench
