#include "process.hpp"

#include "io/file.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <memory>

namespace vcost::bench {

ProcessUse runProcess(const std::vector<std::string>& words) {
  std::string command = "'" VCOST_METER_PROGRAM "'";
  for (const std::string& word : words) {
    command += fmt::format(" '{}'", word);
  }
  const std::unique_ptr<FILE, int (*)(FILE*)> meter(popen(command.c_str(), "r"), pclose);
  ProcessUse use;
  const bool ran = meter && std::fscanf(meter.get(), "%lf %lf %lf", &use.seconds,
                                        &use.processorSeconds, &use.kilobytes) == 3;
  return ran ? use : ProcessUse();
}

void timeProcess(benchmark::State& state, const std::vector<std::string>& words) {
  for ([[maybe_unused]] auto _ : state) {
    const ProcessUse use = runProcess(words);
    if (use.seconds == 0) {
      state.SkipWithError("the program failed");
      break;
    }
    state.SetIterationTime(use.seconds);
    state.counters["cores"] = use.processorSeconds / use.seconds;
    state.counters["peak MB"] = use.kilobytes * 1024 / 1e6;
  }
}

ScratchFile::ScratchFile(std::string_view suffix, std::string_view contents)
    : path_(std::filesystem::temp_directory_path() /
            fmt::format("vcost-bench-{}{}", getpid(), suffix)) {
  io::writeFile(path_, contents);
}

ScratchFile::~ScratchFile() { unlink(path_.c_str()); }

} // namespace vcost::bench
