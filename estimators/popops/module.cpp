#include "popops/families.hpp"
#include "vcost/modules/popops.hpp"

namespace vcost::popops {

void addEstimators(Registry& registry) {
  registry.addModule("popops", [](Registry& module) {
    addBinaryOps(module);
    addCasts(module);
    addCircularBuffers(module);
    addDynamicSlices(module);
    addFills(module);
    addLoopCounter(module);
    addMultiSlices(module);
    addNormaliseImage(module);
    addScalarBroadcasts(module);
    addScalarsFromRows(module);
    addSequenceSlice(module);
    addSplines(module);
    addTernaryOps(module);
    addUnaryOps(module);
  });
}

} // namespace vcost::popops
