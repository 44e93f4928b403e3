#pragma once

#include "vcost/registry.hpp"

namespace vcost::popops {

/// Adds PopLibs' tensor operation vertices. Link `vcost::popops`.
void addEstimators(Registry& registry);

} // namespace vcost::popops
