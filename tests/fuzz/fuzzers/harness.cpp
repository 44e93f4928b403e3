#include "fuzz/fuzzers/harness.hpp"

#include "commands/describe/example.hpp"
#include "core/target_keys.hpp"
#include "core/text.hpp"
#include "io/file.hpp"
#include "io/json.hpp"
#include "io/target_file.hpp"
#include "vcost/builtin.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>
#include <map>
#include <stdexcept>

namespace vcost::fuzz {

const Registry& builtins() {
  static const Registry registry = builtinRegistry();
  return registry;
}

const Target& smallIpu() {
  static const Target target = Target::named("ipu21").with({{"tiles", 4}});
  return target;
}

const Target& h100() {
  static const Target target = Target::named("h100");
  return target;
}

const model::LanguageModel& gpt2() {
  static const auto architecture = model::LanguageModel::fromFile(
      MemoryFile(projectFile("tests/data/configs/gpt2.json")).path());
  return architecture;
}

std::optional<Target> targetOfJson(std::string_view text) {
  io::JsonParser parser;
  const std::optional<io::Json> base = parser.parse(text).find("base");
  if (base && io::looksLikePath(base->string())) {
    return std::nullopt;
  }
  return Target::fromJson(text);
}

std::string projectFile(std::string_view path) {
  return io::readText(fmt::format("{}/{}", VCOST_ROOT, path));
}

Texts referenceQueries() {
  std::map<std::string, std::string> byFamily;
  for (const auto& file : std::filesystem::directory_iterator(VCOST_ROOT "/tests/data/poplibs")) {
    const std::string text = io::readText(file.path());
    for (const std::string_view line : split(trimmed(text), '\n')) {
      if (line.find(R"("expect":{"error")") != std::string_view::npos) {
        continue;
      }
      const std::string_view head = line.substr(0, line.find_first_of("<,"));
      std::string& shortest = byFamily.try_emplace(std::string(head), line).first->second;
      if (line.size() < shortest.size()) {
        shortest = line;
      }
    }
  }
  Texts queries;
  queries.reserve(byFamily.size());
  for (const auto& [family, line] : byFamily) {
    queries.push_back(line);
  }
  return queries;
}

Texts targetKeyNames() {
  Texts names;
  for (const std::string_view kind : {"ipu", "gpu"}) {
    for (const TargetKey& key : targetKeys(kind)) {
      names.emplace_back(key.name);
    }
  }
  return names;
}

void checkRefusal(const Error& error) {
  if (error.code() == ErrorCode::EstimatorFailed) {
    throw std::logic_error(error.what());
  }
}

bool attempt(const std::function<void()>& action) {
  try {
    action();
    return true;
  } catch (const Error& error) {
    checkRefusal(error);
    return false;
  }
}

void claim(std::string_view what, const std::function<bool()>& holds) {
  std::string reason = "it is not so";
  try {
    if (holds()) {
      return;
    }
  } catch (const Error& error) {
    reason = error.what();
  }
  throw std::logic_error(fmt::format("expected that {}, but: {}", what, reason));
}

void claimIsJson(const std::string& text) {
  claim("the output is JSON", [&] { return io::JsonParser().parse(text).size() != 0; });
}

void estimateExamples(const VertexType& vertex, const Target& target) {
  for (const Fields& fields : commands::exampleQueries(vertex)) {
    Explanation explanation;
    attempt([&] { static_cast<void>(vertex.estimate(fields, target, &explanation)); });
  }
}

MemoryFile::MemoryFile(std::string_view contents) : descriptor_(::memfd_create("input", 0)) {
  claim("a file can be made in memory", [&] {
    io::writeAll(descriptor_, contents, "input");
    return descriptor_ >= 0;
  });
}

MemoryFile::~MemoryFile() { ::close(descriptor_); }

std::string MemoryFile::path() const { return fmt::format("/proc/self/fd/{}", descriptor_); }

} // namespace vcost::fuzz
