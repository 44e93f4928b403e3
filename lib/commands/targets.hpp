#pragma once

#include "vcost/registry.hpp"
#include "vcost/target.hpp"

#include <string>

namespace vcost::commands {

/// Every key with its value and meaning.
[[nodiscard]] std::string targetText(const Target& target);
/// Where each set of calibrated numbers comes from. Empty if there are none.
[[nodiscard]] std::string calibratedSetsText(const Registry& registry, const Target& target);
/// A target file.
[[nodiscard]] std::string targetJson(const Target& target);

[[nodiscard]] std::string namedTargetsText(const Registry& registry);
[[nodiscard]] std::string namedTargetsJson(const Registry& registry);

} // namespace vcost::commands
