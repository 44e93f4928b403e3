#include "poprand/families.hpp"
#include "vcost/modules/poprand.hpp"

namespace vcost::poprand {

void addEstimators(Registry& registry) {
  registry.addModule("poprand", Generation{1}, addGenerators);
}

} // namespace vcost::poprand
