// A search and a step of training, from start to exit, against one estimate.

#include "process.hpp"

#include <fmt/core.h>

namespace vcost::bench {
namespace {

void estimateOnce(benchmark::State& state) {
  timeProcess(state, {VCOST_PROGRAM, "estimate", "NonLinearity1D<half,SWISH>", "data=1024"});
}
BENCHMARK(estimateOnce)->Name("Search/baseline")->UseManualTime();
BENCHMARK(estimateOnce)->Name("Train/baseline")->UseManualTime();

void searchServer(benchmark::State& state) {
  const std::string config = VCOST_TEST_DATA "/configs/llama2-70b.json";
  timeProcess(state, {VCOST_PROGRAM, "search", config, "--target", "h200", "--total-devices", "16",
                      "--prompt", "4000", "--generate", "500", "--first-token-seconds", "0.6",
                      "--token-seconds", "0.02"});
}
BENCHMARK(searchServer)->Name("Search/70B on 16 devices")->UseManualTime();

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
