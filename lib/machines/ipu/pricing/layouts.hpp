#pragma once

// Which data is already on the tiles that need it.

#include "work/graph.hpp"

#include <set>

namespace vcost::model {

/// The element-wise steps whose operands are spread over the tiles in the same way. Products of one
/// shape leave their results alike, and an element-wise step leaves its own like its first operand.
/// An input or a constant is put where its first reader wants it.
[[nodiscard]] std::set<const WorkStep*> stepsWithOperandsInPlace(const WorkGraph& graph);

/// The part of a matmul's exchange that brings each tile its weights.
[[nodiscard]] Count cyclesToFetchWeights(const planner::Plan& plan, const IpuTarget& ipu);

} // namespace vcost::model
