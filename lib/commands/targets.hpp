#pragma once

#include "vcost/target.hpp"

#include <string>

namespace vcost::commands {

/// Every key with its value and meaning.
[[nodiscard]] std::string targetText(const Target& target);
/// A target file.
[[nodiscard]] std::string targetJson(const Target& target);

[[nodiscard]] std::string builtinTargetsText();
[[nodiscard]] std::string builtinTargetsJson();

} // namespace vcost::commands
