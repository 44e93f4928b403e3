#pragma once

// What the front ends share: networks that run in turn, priced, scheduled and added up.

#include "network/pricing.hpp"

#include <span>

namespace vcost::model {

/// A valid network that runs `times` over.
struct Phase {
  Phase(const Network& network, const Setting& setting, Count runs = 1, Count host = 0,
        CacheCopies sequences = {});
  Phase(const Phase&) = delete;
  Phase& operator=(const Phase&) = delete;
  ~Phase() = default;

  Compiled compiled;
  Priced priced;
  Count times;
  /// What the host takes each time, once the last result is there.
  Count hostCycles;
  HostPace hostInLoops{};
  bool isPrefill = false;
  /// Of one time, with the host's and the transfers between stages. `costWorkload` sets it.
  Count cycles = 0;
};

/// Adds what a priced network does `times` over to the totals, and sets the peaks.
void addTotals(NetworkCost& cost, std::span<const std::pair<const Priced*, Count>> runs,
               const Setting& setting, const Machine::Limits& limits);

/// All phases have the same layers, which it takes. The first one's memory stands for all.
/// `usualType` gives the peak if there are no products.
[[nodiscard]] NetworkCost costWorkload(std::span<Phase* const> phases, const Setting& setting,
                                       Element usualType);

} // namespace vcost::model
