// A runtime file, and a small language model under it.

#include "fuzz/fuzzers/harness.hpp"

namespace vcost::fuzz {
namespace {

void readRuntimeFile(std::string_view input) {
  const MemoryFile file(input);
  const model::NetworkCost cost =
      model::costOf(gpt2(), {.batch = 64, .prompt = 512, .generate = 1}, builtins(), h100(),
                    {.runtime = file.path(), .devices = 2});
  claim("it is no faster than the peak", [&] { return cost.shareOfPeak() <= 1; });
}

Texts runtimeSeeds() {
  return {projectFile("targets/runtimes/eager.json"), projectFile("targets/runtimes/tensorrt.json"),
          R"({"base":"vllm","efficiency":{"matmul":9},"fuses":{"chains":false}})"};
}

} // namespace

Fuzzer runtimeFuzzer() { return {"runtime", readRuntimeFile, runtimeSeeds}; }

} // namespace vcost::fuzz
