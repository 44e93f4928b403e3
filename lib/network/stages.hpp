#pragma once

#include "network/costing.hpp"
#include "work/memory.hpp"

#include <functional>

namespace vcost::model {

/// Splits the layers into `count` stages whose slowest is the quickest, among those that fit. If
/// none fit, the fullest is as empty as it can be. `transferCycles` prices the cut before a layer.
/// Throws BadInput if the network cannot be cut that often.
[[nodiscard]] std::vector<Stage>
bestStages(const WorkGraph& graph, const MemoryUse& use, const NetworkCost& cost, std::size_t count,
           const std::function<Count(std::size_t)>& transferCycles);

/// With which each stage fits; zero if some part fits no device.
[[nodiscard]] std::uint64_t fewestStages(const WorkGraph& graph, const MemoryUse& use);

} // namespace vcost::model
