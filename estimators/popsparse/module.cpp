#include "popsparse/families.hpp"
#include "vcost/modules/popsparse.hpp"

namespace vcost::popsparse {

void addEstimators(Registry& registry) {
  registry.addModule("popsparse", Generation{2}, [](Registry& module) {
    addBlockProducts(module);
    addElementProducts(module);
    addEmbeddings(module);
    addGradients(module);
    addRearrangements(module);
    addStaticProducts(module);
  });
}

} // namespace vcost::popsparse
