#pragma once

#include <benchmark/benchmark.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace vcost::bench {

/// Runs a program silently, and returns its peak memory; nothing if it fails.
[[nodiscard]] std::optional<double> megabytesToRun(std::vector<std::string> words);

/// Runs it once an iteration, with its peak memory as a counter.
void timeProcess(benchmark::State& state, const std::vector<std::string>& words);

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
