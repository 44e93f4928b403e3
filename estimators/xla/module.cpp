#include "vcost/modules/xla.hpp"

namespace vcost::xla {

void addEstimators(Registry& registry, const Profiles& /*profiles*/) {
  registry.addModule("xla", [](Registry& /*module*/) {});
}

} // namespace vcost::xla
