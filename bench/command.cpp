// The command as a process: its start-up, and a batch against jq.

#include "io/file.hpp"
#include "process.hpp"

#include <algorithm>
#include <filesystem>

namespace vcost::bench {
namespace {

void startEmptyProgram(benchmark::State& state) { timeProcess(state, {VCOST_EMPTY_PROGRAM}); }
BENCHMARK(startEmptyProgram)->Name("StartUp/baseline");

void startAndEstimate(benchmark::State& state) {
  timeProcess(state, {VCOST_PROGRAM, "estimate", "NonLinearity1D<half,SWISH>", "data=1024"});
}
BENCHMARK(startAndEstimate)->Name("StartUp/estimate");

/// The tests' valid queries, which name every PopLibs vertex.
std::string validQueries() {
  std::string valid;
  for (const auto& file : std::filesystem::directory_iterator(VCOST_TEST_DATA "/poplibs")) {
    const std::string text = io::readText(file.path());
    for (std::size_t at = 0, end = 0; at != text.size(); at = end) {
      end = std::min(text.find('\n', at), text.size() - 1) + 1;
      const std::string_view line = std::string_view(text).substr(at, end - at);
      valid += line.find(R"("error")") == std::string_view::npos ? line : "";
    }
  }
  return valid;
}

/// Runs `command` on a file of a million of them. A shell writes it, since a child's peak memory
/// counts that of this process.
void timeOverMillionLines(benchmark::State& state, const std::string& command) {
  const std::string queries = validQueries();
  const ScratchFile sample(".jsonl", queries);
  const auto rounds = 1'000'000 / std::count(queries.begin(), queries.end(), '\n') + 1;
  const ScratchFile million(".million.jsonl", "");
  const std::string repeat = "for i in $(seq " + std::to_string(rounds) + "); do cat '" +
                             sample.path() + "'; done | head -n 1000000 >'" + million.path() + "'";
  if (!megabytesToRun({"sh", "-c", repeat})) {
    state.SkipWithError("cannot write the queries");
    return;
  }
  timeProcess(state, {"sh", "-c", "exec " + command + " '" + million.path() + "'"});
}

void millionThroughJq(benchmark::State& state) { timeOverMillionLines(state, "jq -c ."); }
BENCHMARK(millionThroughJq)->Name("Batch/baseline")->Iterations(1)->Repetitions(3);

template <int Jobs> void millionThroughBatch(benchmark::State& state) {
  timeOverMillionLines(state, "'" VCOST_PROGRAM "' batch --jobs " + std::to_string(Jobs));
}
BENCHMARK(millionThroughBatch<1>)->Name("Batch/one job")->Iterations(1)->Repetitions(3);
BENCHMARK(millionThroughBatch<2>)->Name("Batch/two jobs")->Iterations(1)->Repetitions(3);

} // namespace
} // namespace vcost::bench
