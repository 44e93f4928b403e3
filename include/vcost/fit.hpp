#pragma once

#include "vcost/registry.hpp"

#include <string>
#include <string_view>

namespace vcost::fit {

/// Adds the estimators of a file that `vcost fit` or a person wrote (docs/formats.md), as a module
/// named `path`. One for a vertex that `registry` has already overrides it. If this throws, nothing
/// is added. Link `vcost::fit`.
void loadEstimators(Registry& registry, const std::string& path);

/// Adds the estimators of such a file that is part of the program, so that `text` outlives every
/// registry. A formula is read, and a fault in it found, only when its vertex is first used. Each
/// estimator must be of new vertices, and state its "summary", "runsOn" and "fidelity".
void addEmbeddedEstimators(Registry& registry, std::string_view text);

} // namespace vcost::fit
