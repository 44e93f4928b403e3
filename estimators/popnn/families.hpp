#pragma once

#include "vcost/registry.hpp"

namespace vcost::popnn {

void addNonLinearities(Registry& registry);
void addPooling(Registry& registry);
void addSelectiveScaling(Registry& registry);
void addRoiAlign(Registry& registry);
void addLosses(Registry& registry);
void addArgMinMax(Registry& registry);
void addTopK(Registry& registry);
void addCtcLoss(Registry& registry);
void addCtcBeamSearch(Registry& registry);

} // namespace vcost::popnn
