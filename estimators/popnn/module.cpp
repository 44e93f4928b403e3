#include "popnn/families.hpp"
#include "vcost/modules/popnn.hpp"

namespace vcost::popnn {

void addEstimators(Registry& registry) {
  registry.addModule("popnn", [](Registry& module) { addNonLinearities(module); });
}

} // namespace vcost::popnn
