#include "vcost/modules/xla.hpp"
#include "xla/families.hpp"

namespace vcost::xla {

void addEstimators(Registry& registry, const Profiles& profiles) {
  registry.addModule("xla", Generation{1}, [&](Registry& module) {
    for (const auto add : {
             addCollectives,
             addDots,
             addKernels,
         }) {
      add(module, profiles);
    }
  });
}

} // namespace vcost::xla
