#include "popops/families.hpp"
#include "vcost/modules/popops.hpp"

namespace vcost::popops {

void addEstimators(Registry& registry) {
  registry.addModule("popops", [](Registry& module) {
    addBinaryOps(module);
    addCasts(module);
    addFills(module);
    addLoopCounter(module);
    addNormaliseImage(module);
    addScalarBroadcasts(module);
    addTernaryOps(module);
    addUnaryOps(module);
  });
}

} // namespace vcost::popops
