#pragma once

#include "vcost/registry.hpp"

namespace vcost::poprand {

/// Adds PopLibs' random number vertices. Link `vcost::poprand`.
void addEstimators(Registry& registry);

} // namespace vcost::poprand
