#pragma once

// What the front ends share: networks that run in turn, scheduled and added up.

#include "network/pricing.hpp"

#include <span>

namespace vcost::model {

/// A priced network that runs `times` over.
struct Phase {
  explicit Phase(const Priced& network, Count runs = 1)
      : priced(&network), charges(network.charges()), times(runs) {}

  const Priced* priced;
  /// The network's own, unless its MACs are counted otherwise.
  std::vector<Charge> charges;
  Count times;
  /// What the host takes each time, once the last result is there.
  Count hostCycles = 0;
  HostPace hostInLoops{};
  bool isPrefill = false;
  /// Of one time, with the host's and the transfers between stages. `costWorkload` sets it.
  Count cycles = 0;
};

/// All phases have the same layers, and it takes their charges. The first one's `layers` and memory
/// stand for all, with so many `copies` of its states. `usualType` gives the peak if there are no
/// products.
[[nodiscard]] NetworkCost costWorkload(std::span<Phase> phases, std::vector<Layer> layers,
                                       const Setting& setting, Element usualType,
                                       CacheCopies copies = {});

} // namespace vcost::model
