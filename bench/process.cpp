#include "process.hpp"

#include "io/file.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <memory>

namespace vcost::bench {

void timeProcess(benchmark::State& state, const std::vector<std::string>& words) {
  std::string command = "'" VCOST_METER_PROGRAM "'";
  for (const std::string& word : words) {
    command += fmt::format(" '{}'", word);
  }
  for ([[maybe_unused]] auto _ : state) {
    const std::unique_ptr<FILE, int (*)(FILE*)> meter(popen(command.c_str(), "r"), pclose);
    double seconds = 0;
    double processorSeconds = 0;
    double kilobytes = 0;
    if (!meter ||
        std::fscanf(meter.get(), "%lf %lf %lf", &seconds, &processorSeconds, &kilobytes) != 3) {
      state.SkipWithError("the program failed");
      break;
    }
    state.SetIterationTime(seconds);
    state.counters["cores"] = processorSeconds / seconds;
    state.counters["peak MB"] = kilobytes * 1024 / 1e6;
  }
}

ScratchFile::ScratchFile(std::string_view suffix, std::string_view contents)
    : path_(std::filesystem::temp_directory_path() /
            fmt::format("vcost-bench-{}{}", getpid(), suffix)) {
  io::writeFile(path_, contents);
}

ScratchFile::~ScratchFile() { unlink(path_.c_str()); }

} // namespace vcost::bench
