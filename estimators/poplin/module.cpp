#include "poplin/families.hpp"
#include "vcost/modules/poplin.hpp"

namespace vcost::poplin {

void addEstimators(Registry& registry) {
  registry.addModule("poplin", Generation{1}, [](Registry& module) {
    addOuterProduct(module);
    addReduceAdd(module);
    addWinograd(module);
    addInverseStdDeviation(module);
    addTriangular(module);
    addQrFactorisation(module);
    addLuFactorisation(module);
    addAmpConvolutions(module);
    addSlicConvolution(module);
    addHorizontalMacConvolutions(module);
    addVerticalMacConvolution(module);
    addPlannerMethods(module);
  });
}

} // namespace vcost::poplin
