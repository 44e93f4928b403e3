#pragma once

// What the fuzzers share.

#include "fuzz/fuzzers/fuzzer.hpp"
#include "vcost/model.hpp"
#include "vcost/vcost.hpp"

#include <optional>

namespace vcost::fuzz {

[[nodiscard]] const Registry& builtins();
/// An IPU of so few tiles that a plan is quick.
[[nodiscard]] const Target& smallIpu();
[[nodiscard]] const Target& h100();

/// The smallest language model among the tests' data.
[[nodiscard]] const model::LanguageModel& gpt2();

/// Empty if the base is a file, as a fuzzer must open none but its own.
[[nodiscard]] std::optional<Target> targetOfJson(std::string_view text);

/// A file of the repository.
[[nodiscard]] std::string projectFile(std::string_view path);
/// A line of tests/data for each PopLibs family.
[[nodiscard]] Texts referenceQueries();
/// The keys of both kinds of target.
[[nodiscard]] Texts targetKeyNames();

/// It is a finding if a built-in estimator threw what is not an Error.
void checkRefusal(const Error& error);
/// Runs an action that may refuse its input, and says whether it took it.
bool attempt(const std::function<void()>& action);
/// It is a finding if `holds` is false, or throws.
void claim(std::string_view what, const std::function<bool()>& holds);
void claimIsJson(const std::string& text);

/// Estimates and explains the examples that `describe` gives. Any may be refused.
void estimateExamples(const VertexType& vertex, const Target& target);

/// For the readers that take a path.
class MemoryFile {
public:
  explicit MemoryFile(std::string_view contents);
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile();

  [[nodiscard]] std::string path() const;

private:
  int descriptor_;
};

} // namespace vcost::fuzz
