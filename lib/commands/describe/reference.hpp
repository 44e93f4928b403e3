#pragma once

#include "vcost/registry.hpp"

#include <map>
#include <string>

namespace vcost::commands {

/// A Markdown page for each module, by its name, made from the family declarations.
[[nodiscard]] std::map<std::string, std::string> referencePages(const Registry& registry);

} // namespace vcost::commands
