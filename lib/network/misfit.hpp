#pragma once

// What to tell a user whose network does not fit.

#include "network/compiled.hpp"

namespace vcost::model {

/// The fewest stages with which a valid network would fit, if there are any.
[[nodiscard]] std::optional<Hint> stagesThatFit(const Network& network, const Setting& setting,
                                                Count capacity, CacheCopies sequences = {});

/// Adds the warning. `remedy` may be empty.
void warnOfMisfit(NetworkCost& cost, const std::string& remedy);

} // namespace vcost::model
