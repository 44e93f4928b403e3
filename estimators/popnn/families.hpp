#pragma once

#include "vcost/registry.hpp"

namespace vcost::popnn {

void addNonLinearities(Registry& registry);
void addPooling(Registry& registry);

} // namespace vcost::popnn
