#include "commands/model/subject.hpp"

#include "core/text.hpp"
#include "io/file.hpp"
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

} // namespace

Subject Subject::at(const std::string& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) {
    return {path, model::LanguageModel::fromFile(path)};
  }
  if (!holdsJson(path)) {
    return {path};
  }
  if (std::filesystem::is_regular_file(path, ignored) &&
      io::readJsonFile(path, model::isStoredGraph)) {
    return {path, model::loadGraph(path)};
  }
  return {path, model::LanguageModel::fromFile(path)};
}

Target usualTarget(std::span<const Subject> subjects) {
  return Target::named(std::ranges::any_of(subjects, &Subject::generates) ? "h100" : "ipu2");
}

} // namespace vcost::commands
