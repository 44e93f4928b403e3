#pragma once

#include "vcost/graph.hpp"

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace vcost::graph {

/// Whether a result would be the same on `usual`, where `key` has its usual value again.
using IsUnchanged = std::function<bool(std::string_view key, const Target& usual)>;

/// A warning for each key in which an IPU differs from the built-in one of its architecture, to no
/// effect. Without it, a key that the model never reads looks like hardware that buys nothing.
/// Sizes, the clock and `extra` are not checked.
[[nodiscard]] std::vector<std::string> idleKeyWarnings(const Target& target,
                                                       const IsUnchanged& isUnchanged);

/// `costOf` with those warnings, for a program that is the whole result.
[[nodiscard]] ProgramCost costAlone(const Program& program, const Registry& registry,
                                    const Target& target);

} // namespace vcost::graph
