#pragma once

#include "work/graph.hpp"

namespace vcost::model::lowering {

/// What the passes may take a node for.
[[nodiscard]] Role roleOf(const Node& node);

/// Which input of a product is its second operand.
[[nodiscard]] std::size_t secondOperandOf(const Node& node);

} // namespace vcost::model::lowering
