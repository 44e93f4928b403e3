#include "process.hpp"

#include "io/file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>

namespace vcost::bench {

std::optional<double> megabytesToRun(std::vector<std::string> words) {
  std::vector<char*> arguments(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) {
    arguments[i] = words[i].data();
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  int status = 0;
  rusage usage{};
  if (error != 0 || wait4(child, &status, 0, &usage) != child || status != 0) {
    return std::nullopt;
  }
  return static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
}

void timeProcess(benchmark::State& state, const std::vector<std::string>& words) {
  for ([[maybe_unused]] auto _ : state) {
    const std::optional<double> megabytes = megabytesToRun(words);
    if (!megabytes) {
      state.SkipWithError("the program failed");
      break;
    }
    state.counters["peak MB"] = *megabytes;
  }
}

ScratchFile::ScratchFile(std::string_view suffix, std::string_view contents)
    : path_(std::filesystem::temp_directory_path() /
            fmt::format("vcost-bench-{}{}", getpid(), suffix)) {
  io::writeFile(path_, contents);
}

ScratchFile::~ScratchFile() { unlink(path_.c_str()); }

} // namespace vcost::bench
