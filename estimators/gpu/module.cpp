#include "gpu/families.hpp"
#include "vcost/modules/gpu.hpp"

namespace vcost::gpu {

void addEstimators(Registry& registry) {
  registry.addModule("gpu", Generation{2}, [](Registry& module) {
    for (const auto family :
         {attentionFamily, causalConvFamily, collectiveFamily, convFamily, expertsFamily,
          latentAttentionFamily, mapFamily, matmulFamily, rowsFamily, stateSpaceFamily}) {
      module.add(family());
    }
  });
}

} // namespace vcost::gpu
