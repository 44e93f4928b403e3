#include "vcost/modules/popops.hpp"

namespace vcost::popops {

void addEstimators(Registry& registry) {
  registry.addModule("popops", [](Registry& /*module*/) {});
}

} // namespace vcost::popops
