#pragma once

#include "vcost/model.hpp"
#include "work/memory.hpp"

#include <functional>

namespace vcost::model {

/// A place between two tasks, outside any loop, that parts no layers that a task has merged.
struct Cut {
  std::size_t layer = 0;
  std::size_t task = 0;
};
/// In order, each with something to run on either side.
[[nodiscard]] std::vector<Cut> cutsIn(const Tasks& tasks);

/// Splits the layers into `count` stages whose slowest is the quickest, among those that fit. If
/// none fit, the fullest is as empty as it can be. `transferCycles` prices the cut before a layer.
/// Throws BadInput if the network cannot be cut that often.
[[nodiscard]] std::vector<Stage>
bestStages(const MemoryUse& use, std::span<const Layer> layers, std::size_t count,
           const std::function<Count(std::size_t)>& transferCycles);

/// With which each stage fits; zero if some part fits no device.
[[nodiscard]] std::uint64_t fewestStages(const MemoryUse& use, std::span<const Layer> layers);

} // namespace vcost::model
