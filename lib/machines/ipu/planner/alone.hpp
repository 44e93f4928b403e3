#pragma once

// For a plan that is the whole result. In a network, another layer may need a key that one ignores.

#include "vcost/planner.hpp"

namespace vcost::planner {

/// The best plan, with a warning for each target key that was changed to no effect on it.
[[nodiscard]] Plan planAlone(const Problem& problem, const SearchOptions& options,
                             const Registry& registry, const Target& target);

/// Adds those warnings to a plan. `search` is null if its partitions were given.
void warnOfIdleKeys(Plan& plan, const Registry& registry, const Target& target,
                    const SearchOptions* search = nullptr);

} // namespace vcost::planner
