#pragma once

#include "core/idle_keys.hpp"
#include "vcost/graph.hpp"

namespace vcost::graph {

/// Warns of each key that differs from the built-in IPU of this architecture but does not change
/// the result. Sizes, the clock and `extra` are not checked.
void addIdleKeys(std::vector<std::string>& warnings, const Target& target,
                 const IsUnchanged& isUnchanged);

/// `costOf` with those warnings, for a program that is the whole result.
[[nodiscard]] ProgramCost costAlone(const Program& program, const Registry& registry,
                                    const Target& target);

} // namespace vcost::graph
