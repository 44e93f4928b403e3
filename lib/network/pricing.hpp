#pragma once

#include "machines/machine.hpp"

namespace vcost::model {

/// Prices every step, and measures the memory. A step that cannot run leaves its layer unmodelled.
[[nodiscard]] NetworkCost price(const WorkGraph& graph, Machine& machine, const Target& target);

} // namespace vcost::model
