#include "vcost/modules/poprand.hpp"

namespace vcost::poprand {

void addEstimators(Registry& registry) {
  registry.addModule("poprand", [](Registry& /*module*/) {});
}

} // namespace vcost::poprand
