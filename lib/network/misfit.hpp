#pragma once

// What to tell a user whose network does not fit.

#include "network/compiled.hpp"

namespace vcost::model {

/// The fewest stages with which a valid network would fit, if there are any.
[[nodiscard]] std::optional<Hint> stagesThatFit(const Network& network, const Setting& setting,
                                                Count capacity, CacheCopies sequences = {});

/// Adds the warning. `remedy` may be empty.
void warnOfMisfit(NetworkCost& cost, const std::string& remedy);

/// Warns that the step does not fit, with the options that would. `costWith` may throw BadInput.
void adviseOnTraining(NetworkCost& cost, const CostOptions& options,
                      const std::function<NetworkCost(const CostOptions&)>& costWith);

} // namespace vcost::model
