#pragma once

#include "vcost/registry.hpp"

namespace vcost::poprand {

void addGenerators(Registry& registry);

} // namespace vcost::poprand
