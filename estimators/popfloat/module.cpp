#include "popfloat/families.hpp"
#include "vcost/modules/popfloat.hpp"

namespace vcost::popfloat {

void addEstimators(Registry& registry) {
  registry.addModule("popfloat", Generation{2}, [](Registry& module) {
    addPacking(module);
    addParameters(module);
    addRounding(module);
  });
}

} // namespace vcost::popfloat
