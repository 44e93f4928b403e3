#include "popops/families.hpp"
#include "vcost/modules/popops.hpp"

namespace vcost::popops {

void addEstimators(Registry& registry) {
  registry.addModule("popops", Generation{1}, [](Registry& module) {
    addBinaryOps(module);
    addCasts(module);
    addCircularBuffers(module);
    addDynamicSlices(module);
    addFills(module);
    addHistograms(module);
    addLoopCounter(module);
    addMultiSlices(module);
    addNaNChecks(module);
    addNormaliseImage(module);
    addProducts(module);
    addReductions(module);
    addScalarBroadcasts(module);
    addScalarsFromRows(module);
    addScaledAdds(module);
    addSequenceSlice(module);
    addSorts(module);
    addSplines(module);
    addTernaryOps(module);
    addUnaryOps(module);
    addVectorBroadcasts(module);
  });
}

} // namespace vcost::popops
