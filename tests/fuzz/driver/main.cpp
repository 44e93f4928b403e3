// libFuzzer's entry points. It leaves alone the flags that start with two hyphens:
//
//     vcost_fuzz --list
//     vcost_fuzz --fuzzer=NAME --write-seeds=FOLDER
//     vcost_fuzz --fuzzer=NAME [libFuzzer's arguments]

#include "fuzz/fuzzers/fuzzer.hpp"
#include "io/file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <span>

// NOLINTBEGIN(readability-identifier-naming, concurrency-mt-unsafe): libFuzzer's names and thread.

extern "C" std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t room);

namespace {

vcost::fuzz::Fuzzer chosen;
vcost::fuzz::Mutator mutate;

std::optional<std::string_view> flagValue(std::span<char*> arguments, std::string_view flag) {
  for (const std::string_view argument : arguments) {
    if (argument.starts_with(flag)) {
      return argument.substr(flag.size());
    }
  }
  return std::nullopt;
}

} // namespace

extern "C" int LLVMFuzzerInitialize(const int* count, char*** values) {
  const std::span arguments(*values, static_cast<std::size_t>(*count));
  for (const vcost::fuzz::Fuzzer& fuzzer : vcost::fuzz::allFuzzers()) {
    if (flagValue(arguments, "--list")) {
      fmt::print("{}\n", fuzzer.name);
    } else if (flagValue(arguments, "--fuzzer=") == fuzzer.name) {
      chosen = fuzzer;
    }
  }
  if (flagValue(arguments, "--list")) {
    std::exit(0);
  }
  if (chosen.read == nullptr) {
    fmt::print(stderr, "give --fuzzer=NAME, with a name that --list prints\n");
    std::exit(2);
  }
  if (const auto folder = flagValue(arguments, "--write-seeds=")) {
    for (std::size_t index = 0; const std::string& seed : chosen.seeds()) {
      vcost::io::writeFile(fmt::format("{}/seed-{}", *folder, index++), seed);
    }
    std::exit(0);
  }
  mutate = chosen.mutator(chosen.seeds());
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  chosen.run({data, size});
  return 0;
}

/// Mostly a change that keeps the input's structure, and otherwise libFuzzer's own, to its bytes.
extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t room,
                                               unsigned seed) {
  vcost::fuzz::Dice dice(seed);
  if (!dice.oneIn(4)) {
    const std::string changed = mutate({data, size}, dice);
    if (!changed.empty() && changed.size() <= room) {
      std::copy(changed.begin(), changed.end(), data);
      return changed.size();
    }
  }
  return LLVMFuzzerMutate(data, size, room);
}

// NOLINTEND(readability-identifier-naming, concurrency-mt-unsafe)
