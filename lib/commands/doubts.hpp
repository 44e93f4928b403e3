#pragma once

#include "vcost/estimate.hpp"

#include <string>
#include <vector>

namespace vcost::commands {

/// The `warnings` of a total, and one more if it rests on a placeholder. If `strict`, that throws
/// Placeholder instead.
[[nodiscard]] std::vector<std::string>
doubtsOfTotal(Fidelity fidelity, std::vector<std::string> warnings, bool strict);

} // namespace vcost::commands
