#pragma once

#include "core/idle_keys.hpp"
#include "vcost/graph.hpp"

namespace vcost::graph {

/// Adds to `warnings` each key in which an IPU differs from the built-in one of its architecture,
/// to no effect. Sizes, the clock and `extra` are not checked.
void addIdleKeys(std::vector<std::string>& warnings, const Target& target,
                 const IsUnchanged& isUnchanged);

/// `costOf` with those warnings, for a program that is the whole result.
[[nodiscard]] ProgramCost costAlone(const Program& program, const Registry& registry,
                                    const Target& target);

} // namespace vcost::graph
