#pragma once

#include "machines/machine.hpp"

namespace vcost::model {

/// Fills in the weights that are read, and the most that is live at any of the layers.
void measureMemory(const Site& whole, const std::vector<lowering::Lowered>& nodes,
                   NetworkCost& cost);

[[nodiscard]] inline std::optional<TensorId>
firstOf(const std::vector<std::optional<TensorId>>& ids) {
  return ids.empty() ? std::nullopt : ids.front();
}

/// Whether the work only renames its input.
[[nodiscard]] bool isView(const Work& steps);

} // namespace vcost::model
