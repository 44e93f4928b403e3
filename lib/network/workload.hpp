#pragma once

// What the front ends share: graphs that have been through the passes, priced and added up.

#include "machines/machine.hpp"
#include "network/costing.hpp"

namespace vcost::model {

/// A graph that runs `times` over.
struct Phase {
  WorkGraph graph;
  Count times = 1;
  /// What the host takes each time.
  Count hostCycles = 0;
  /// Of one time, with the host's and the transfers between stages. `costWorkload` sets it.
  Count cycles = 0;
};

/// Throws BadInput, and names the option, if one is absurd.
[[nodiscard]] Precision checkedPrecision(const CostOptions& options,
                                         const Parallelism& parallelism);

/// All graphs have the same sources. The first one's memory stands for all.
[[nodiscard]] Costing costWorkload(std::vector<Phase>& phases, Machine& machine,
                                   const Parallelism& parallelism, Element usualType);

/// For a network that does not fit. `remedy` may be empty.
void warnOfMisfit(Costing& costing, const std::string& remedy);
/// The stages with which it would fit, as a remedy; empty if there are none.
[[nodiscard]] std::string stagesRemedy(const Costing& costing);

} // namespace vcost::model
