#pragma once

#include "vcost/registry.hpp"

namespace vcost::popnn {

/// Adds PopLibs' neural network vertices. Link `vcost::popnn`.
void addEstimators(Registry& registry);

} // namespace vcost::popnn
