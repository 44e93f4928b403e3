#pragma once

#include "work/graph.hpp"

#include <span>

namespace vcost::model {

/// The weights that are read, and the most that is live at any step. `temporaries` has the bytes
/// that the machine needs for each step.
[[nodiscard]] Memory memoryOf(const WorkGraph& graph, std::span<const Count> temporaries);

} // namespace vcost::model
