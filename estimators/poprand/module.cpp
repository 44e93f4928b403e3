#include "poprand/families.hpp"
#include "vcost/modules/poprand.hpp"

namespace vcost::poprand {

void addEstimators(Registry& registry) { registry.addModule("poprand", addGenerators); }

} // namespace vcost::poprand
