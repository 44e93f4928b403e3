#include "vcost/modules/poplin.hpp"

namespace vcost::poplin {

void addEstimators(Registry& registry) {
  registry.addModule("poplin", [](Registry& /*module*/) {});
}

} // namespace vcost::poplin
