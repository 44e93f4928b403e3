#include "gpu/families.hpp"
#include "vcost/modules/gpu.hpp"

namespace vcost::gpu {

void addEstimators(Registry& registry) {
  registry.addModule("gpu", Generation{2}, [](Registry& module) {
    for (const auto family :
         {attentionFamily, collectiveFamily, convFamily, mapFamily, matmulFamily, rowsFamily}) {
      module.add(family());
    }
  });
}

} // namespace vcost::gpu
