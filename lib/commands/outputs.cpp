#include "commands/outputs.hpp"

#include "core/text.hpp"
#include "io/json.hpp"
#include "io/target_file.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <optional>
#include <span>

namespace vcost::commands {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLongestChain = 40;

/// Where a write to `path` would create a file, following dangling links too.
fs::path destinationOf(fs::path path) {
  std::error_code ignored;
  for (std::size_t i = 0; i != kLongestChain && fs::is_symlink(path, ignored); ++i) {
    path = path.parent_path() / fs::read_symlink(path, ignored);
  }
  return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
}

/// Writing to a pipe or a device destroys nothing.
bool overwrites(const fs::path& output, const fs::path& other) {
  std::error_code ignored;
  if (fs::exists(output, ignored)) {
    return fs::is_regular_file(output, ignored) && fs::equivalent(output, other, ignored);
  }
  const fs::path destination = destinationOf(output);
  return !destination.empty() && destination == destinationOf(other);
}

fs::path fileReadFor(const std::string& input) {
  std::error_code ignored;
  if (fs::is_directory(input, ignored)) { // A folder stands for the language model in it.
    return fs::path(input) / "config.json";
  }
  return input == "-" ? "/dev/stdin" : input;
}

std::optional<std::string> baseFileOf(const std::string& path) {
  std::optional<std::string> file;
  try {
    // A pipe could not be read a second time.
    if (std::error_code ignored; fs::is_regular_file(path, ignored)) {
      io::readJsonFile(path, [&](io::Json document) {
        if (const auto base = document.find("base"); base && io::looksLikePath(base->string())) {
          file = fs::path(path).parent_path() / base->string();
        }
      });
    }
  } catch (const Error&) { // Its own reader will say what is wrong with it.
    return std::nullopt;
  }
  return file;
}

[[noreturn]] void refuseOutput(const NamedPath& output, std::string_view victim) {
  throw Error(ErrorCode::BadInput, fmt::format("{} {} would overwrite {}; choose another name",
                                               output.option, inQuotes(output.path), victim));
}

} // namespace

std::vector<std::string> filesBehind(const std::string& nameOrPath) {
  std::vector<std::string> files;
  std::optional<std::string> next;
  if (io::looksLikePath(nameOrPath)) {
    next = nameOrPath;
  }
  for (; next && files.size() != kLongestChain; next = baseFileOf(files.back())) {
    files.push_back(*next);
  }
  return files;
}

void checkOutputs(const std::vector<NamedPath>& inputs, const std::vector<NamedPath>& outputs) {
  for (std::size_t i = 0; i != outputs.size(); ++i) {
    const NamedPath& output = outputs[i];
    if (output.path == "-") {
      continue;
    }
    for (const NamedPath& input : inputs) {
      if (input.option != output.replaces && overwrites(output.path, fileReadFor(input.path))) {
        refuseOutput(output, "the input " + inQuotes(input.path));
      }
    }
    for (const NamedPath& earlier : std::span(outputs).first(i)) {
      if (earlier.path != "-" && overwrites(output.path, earlier.path)) {
        refuseOutput(output, fmt::format("what {} writes", earlier.option));
      }
    }
  }
}

} // namespace vcost::commands
