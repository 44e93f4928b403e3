#pragma once

#include <benchmark/benchmark.h>

#include <string>
#include <string_view>
#include <vector>

namespace vcost::bench {

/// All zero if the program failed.
struct ProcessUse {
  double seconds = 0;
  double processorSeconds = 0;
  double kilobytes = 0;
};

[[nodiscard]] ProcessUse runProcess(const std::vector<std::string>& words);

/// Runs a program once an iteration, with its peak memory and the cores that it kept busy as
/// counters. The benchmark must use manual time.
void timeProcess(benchmark::State& state, const std::vector<std::string>& words);

/// For `Apply`, on a benchmark whose process is too long to run more often.
template <int Runs> void processRuns(benchmark::internal::Benchmark* benchmark) {
  benchmark->UseManualTime()->Iterations(1)->Repetitions(Runs);
}

/// A temporary file that is removed with this object.
class ScratchFile {
public:
  ScratchFile(std::string_view suffix, std::string_view contents);
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  [[nodiscard]] const std::string& path() const { return path_; }

private:
  std::string path_;
};

} // namespace vcost::bench
