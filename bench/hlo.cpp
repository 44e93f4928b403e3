// Reading and costing a large HLO module, against jq on a JSON file of its size.

#include "data.hpp"
#include "process.hpp"

#include <algorithm>
#include <filesystem>

namespace vcost::bench {
namespace {

void againstJq(benchmark::State& state, const std::string& module) {
  std::string json = "[";
  while (json.size() < std::filesystem::file_size(module)) {
    json += R"({"name":"add.1","shape":"f32[8,128]","operands":["x.1","y.2"],"line":17},)";
  }
  json.back() = ']';
  const ScratchFile file(".json", json);
  const auto secondsOf = [](const std::vector<std::string>& words) {
    constexpr int kRuns = 5;
    double least = runProcess(words).seconds;
    for (int run = 1; run != kRuns; ++run) {
      least = std::min(least, runProcess(words).seconds);
    }
    return least;
  };
  for ([[maybe_unused]] auto iteration : state) {
    const double own = secondsOf({VCOST_PROGRAM, "model", module});
    state.counters["milliseconds"] = 1e3 * own;
    state.counters["overJq"] = own / secondsOf({"jq", ".", file.path()});
  }
}

} // namespace

DataBenchmarks hloBenchmarks() { return {{"Hlo/largest", "gemma2_2b_keras_jax.hlo", againstJq}}; }

} // namespace vcost::bench
