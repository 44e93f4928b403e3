#pragma once

#include "work/graph.hpp"

namespace vcost::model {

/// A step for each node that has something to do as the network runs. `own` holds the operators'
/// own lowerings, and `chosen` those that a caller wants in their place. `floatType`, if set, is
/// that of every floating-point tensor. An error names the node.
[[nodiscard]] WorkGraph toWork(const Network& network, const Lowerings& own,
                               const Lowerings& chosen, std::optional<Type> floatType);

} // namespace vcost::model
