#include "popops/families.hpp"
#include "vcost/modules/popops.hpp"

namespace vcost::popops {

void addEstimators(Registry& registry) {
  registry.addModule("popops", [](Registry& module) {
    addBinaryOps(module);
    addScalarBroadcasts(module);
    addUnaryOps(module);
  });
}

} // namespace vcost::popops
