#pragma once

#include "work/graph.hpp"

namespace vcost::model::lowering {

/// What the passes may take a node for.
[[nodiscard]] Role roleOf(const Node& node);

/// Why a node that has a lowering got no work from it.
[[nodiscard]] std::string whyNoWork(const Site& site);

} // namespace vcost::model::lowering
