#pragma once

#include "machines/machine.hpp"
#include "network/pieces.hpp"

#include <functional>
#include <map>

namespace vcost::model {

/// The pieces of each stage.
using StagePieces = std::vector<std::vector<Piece>>;

/// Of all stages together. Those of a loop count once for each stage that has some iterations.
[[nodiscard]] std::size_t layersIn(const StagePieces& stages);

/// Makes `count` stages whose slowest is the quickest. With `use`, that is among those that fit,
/// and if none fit, the fullest is as empty as it can be. `transferCycles` prices the cut before a
/// layer. Throws BadInput if the network cannot be cut that often.
[[nodiscard]] StagePieces bestStages(std::span<const Piece> pieces, std::span<const Charge> charges,
                                     std::size_t count, const MemoryUse* use,
                                     const std::function<Count(std::size_t)>& transferCycles);

/// Gives each stage as many of the loops' iterations. The first and the last get the fewest, and
/// what comes before and after them.
[[nodiscard]] StagePieces evenStages(std::span<const Piece> pieces, std::size_t count);

/// The fewest stages that all fit; zero if some part fits no device.
[[nodiscard]] std::uint64_t fewestStages(const MemoryUse& use, std::span<const Layer> layers);

/// Prices what one stage sends to another, each size once. It refers to the machine.
class StageLinks {
public:
  /// Each stage of a replica has so many `devices`.
  StageLinks(Machine& machine, const CostOptions& options, Count devices);

  /// To the stage `next`, from the one before it, which for the first is the last. If the machine
  /// cannot send, it takes no time and warns.
  [[nodiscard]] const Price& send(Count bytes, std::size_t next);

private:
  [[nodiscard]] Price price(Count bytes, bool leavesDomain) const;

  Machine* machine_;
  const CostOptions* options_;
  Count devicesOfStage_;
  std::map<std::pair<Count, bool>, Price> prices_;
};

} // namespace vcost::model
