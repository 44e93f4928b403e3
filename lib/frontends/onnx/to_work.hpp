#pragma once

#include "work/graph.hpp"

namespace vcost::model {

/// A step for each node that has something to do as the network runs. Its lowering is the first of
/// these that has its operator: `chosen`, those of the registry's modules, and the standard ones.
/// An error names the node.
[[nodiscard]] WorkGraph toWork(const Network& network, const Registry& registry,
                               const Lowerings& chosen, const Precision& precision);

} // namespace vcost::model
