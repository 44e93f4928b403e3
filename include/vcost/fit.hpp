#pragma once

#include "vcost/registry.hpp"

#include <string>

namespace vcost::fit {

/// Adds the estimators of a file that `vcost fit` or a person wrote (docs/formats.md), as a module
/// named `path`. One for a vertex that `registry` has already overrides it. If this throws, nothing
/// is added. Link `vcost::fit`.
void loadEstimators(Registry& registry, const std::string& path);

} // namespace vcost::fit
