#include "commands/model/subject.hpp"

#include "core/text.hpp"
#include "frontends/hlo/module.hpp"
#include "frontends/transformer/config.hpp"
#include "io/file.hpp"
#include "vcost/hlo.hpp"
#include "work/graph_file.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

namespace vcost::commands {
namespace {

/// No ONNX file begins with a brace. A pipe cannot be read twice, so only its name can tell.
bool holdsJson(const std::string& path) {
  std::error_code ignored;
  std::array<char, 1> first{};
  return lowercase(path).ends_with(".json") || (std::filesystem::is_regular_file(path, ignored) &&
                                                io::InputFile(path).read(first) == "{");
}

bool holdsGraph(const std::string& path) {
  const std::string text = model::transformer::withFiniteNumbers(io::readText(path));
  try {
    return model::isStoredGraph(io::JsonParser().parse(text));
  } catch (const Error& error) {
    throw error.within(path);
  }
}

bool holdsHlo(const std::string& path) {
  constexpr std::size_t kStart = 4096;
  const std::string name = lowercase(path);
  if (name.ends_with(".hlo") || name.ends_with(".mlir") || name.ends_with(".txt")) {
    return true;
  }
  std::error_code ignored;
  std::array<char, kStart> start{};
  return !name.ends_with(".onnx") && std::filesystem::is_regular_file(path, ignored) &&
         model::hlo::looksLikeHlo(io::InputFile(path).read(start));
}

} // namespace

Subject Subject::at(const std::string& path, const model::FamilyChoice& family) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) {
    return {path, model::LanguageModel::fromFile(path, family)};
  }
  if (!holdsJson(path)) {
    return holdsHlo(path) ? Subject{path, model::loadHlo(path)} : Subject{path};
  }
  if (std::filesystem::is_regular_file(path, ignored) && holdsGraph(path)) {
    return {path, model::loadGraph(path)};
  }
  return {path, model::LanguageModel::fromFile(path, family)};
}

Target usualTarget(std::span<const Subject> subjects) {
  const auto isForGpu = [](const Subject& subject) {
    const auto* network = std::get_if<model::Network>(&subject.contents);
    return subject.generates() || (network != nullptr && !network->runtime.empty());
  };
  return Target::named(std::ranges::any_of(subjects, isForGpu) ? "h100" : "ipu2");
}

} // namespace vcost::commands
