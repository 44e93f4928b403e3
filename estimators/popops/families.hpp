#pragma once

#include "vcost/registry.hpp"

namespace vcost::popops {

void addBinaryOps(Registry& registry);
void addScalarBroadcasts(Registry& registry);
void addUnaryOps(Registry& registry);

} // namespace vcost::popops
