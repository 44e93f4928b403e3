#pragma once

#include "machines/machine.hpp"
#include "network/pieces.hpp"

#include <functional>

namespace vcost::model {

/// The pieces of each stage.
using StagePieces = std::vector<std::vector<Piece>>;

/// Makes `count` stages whose slowest is the quickest. With `use`, that is among those that fit,
/// and if none fit, the fullest is as empty as it can be. `transferCycles` prices the cut before a
/// layer. Throws BadInput if the network cannot be cut that often.
[[nodiscard]] StagePieces bestStages(std::span<const Piece> pieces, std::span<const Layer> layers,
                                     std::size_t count, const MemoryUse* use,
                                     const std::function<Count(std::size_t)>& transferCycles);

/// Gives each stage as many of the loops' iterations. The first and the last get the fewest, and
/// what comes before and after them.
[[nodiscard]] StagePieces evenStages(std::span<const Piece> pieces, std::size_t count);

/// With which each stage fits; zero if some part fits no device.
[[nodiscard]] std::uint64_t fewestStages(const MemoryUse& use, std::span<const Layer> layers);

/// Of `bytes` to the stage `next`, from the one before it, which for the first is the last. If the
/// machine cannot, it takes no time and warns.
[[nodiscard]] Price sendToStage(Machine& machine, const CostOptions& options, Count bytes,
                                std::size_t next);

} // namespace vcost::model
