// The command as a process: its start-up, and a batch against jq and against its own tenth.

#include "core/text.hpp"
#include "io/file.hpp"
#include "process.hpp"

#include <fmt/core.h>

#include <filesystem>

namespace vcost::bench {
namespace {

void startEmptyProgram(benchmark::State& state) { timeProcess(state, {VCOST_EMPTY_PROGRAM}); }
BENCHMARK(startEmptyProgram)->Name("StartUp/baseline")->UseManualTime();

void startAndEstimate(benchmark::State& state) {
  timeProcess(state, {VCOST_PROGRAM, "estimate", "NonLinearity1D<half,SWISH>", "data=1024"});
}
BENCHMARK(startAndEstimate)->Name("StartUp/estimate")->UseManualTime();

/// The tests' valid queries, which name every PopLibs vertex, over and over.
std::string validQueries(std::size_t count) {
  std::vector<std::string> valid;
  for (const auto& file : std::filesystem::directory_iterator(VCOST_TEST_DATA "/poplibs")) {
    const std::string text = io::readText(file.path());
    for (const std::string_view line : split(trimmed(text), '\n')) {
      if (line.find(R"("error")") == std::string_view::npos) {
        valid.emplace_back(line);
      }
    }
  }
  std::string lines;
  for (std::size_t i = 0; i != count; ++i) {
    lines.append(valid[i % valid.size()]) += '\n';
  }
  return lines;
}

const std::string& millionQueries() {
  static const ScratchFile file(".jsonl", validQueries(1'000'000));
  return file.path();
}

void millionThroughJq(benchmark::State& state) {
  timeProcess(state, {"jq", "-c", ".", millionQueries()});
}
BENCHMARK(millionThroughJq)->Name("Batch/baseline")->Apply(processRuns<2>);

template <int Jobs> void millionThroughBatch(benchmark::State& state) {
  timeProcess(state, {VCOST_PROGRAM, "batch", "--jobs", std::to_string(Jobs), millionQueries()});
}
BENCHMARK(millionThroughBatch<1>)->Name("Batch/one job")->Apply(processRuns<5>);
BENCHMARK(millionThroughBatch<2>)->Name("Batch/two jobs")->Apply(processRuns<3>);

template <int Millions> void millionsThroughPipe(benchmark::State& state) {
  timeProcess(state,
              {"sh", "-c",
               fmt::format(R"(for i in $(seq {}); do cat "$1"; done | "$0" batch -)", Millions),
               VCOST_PROGRAM, millionQueries()});
}
BENCHMARK(millionsThroughPipe<1>)->Name("Lines/baseline")->Apply(processRuns<2>);
BENCHMARK(millionsThroughPipe<10>)->Name("Lines/ten times as many")->Apply(processRuns<2>);

} // namespace
} // namespace vcost::bench
