#pragma once

#include "vcost/registry.hpp"

namespace vcost::popops {

void addBinaryOps(Registry& registry);
void addCasts(Registry& registry);
void addCircularBuffers(Registry& registry);
void addDynamicSlices(Registry& registry);
void addFills(Registry& registry);
void addHistograms(Registry& registry);
void addLoopCounter(Registry& registry);
void addMultiSlices(Registry& registry);
void addNaNChecks(Registry& registry);
void addNormaliseImage(Registry& registry);
void addProducts(Registry& registry);
void addReductions(Registry& registry);
void addScalarBroadcasts(Registry& registry);
void addScalarsFromRows(Registry& registry);
void addScaledAdds(Registry& registry);
void addSequenceSlice(Registry& registry);
void addSorts(Registry& registry);
void addSplines(Registry& registry);
void addTernaryOps(Registry& registry);
void addUnaryOps(Registry& registry);
void addVectorBroadcasts(Registry& registry);

} // namespace vcost::popops
