#include "popnn/families.hpp"
#include "vcost/modules/popnn.hpp"

namespace vcost::popnn {

void addEstimators(Registry& registry) {
  registry.addModule("popnn", Generation{1}, [](Registry& module) {
    addNonLinearities(module);
    addPooling(module);
    addSelectiveScaling(module);
    addRoiAlign(module);
    addLosses(module);
    addArgMinMax(module);
    addTopK(module);
    addCtcLoss(module);
    addCtcBeamSearch(module);
  });
}

} // namespace vcost::popnn
