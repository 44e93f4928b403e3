// Adds the module in acme.cpp to a registry: loaded from the path given, or else as linked.

#include <vcost/modules/popnn.hpp>
#include <vcost/plugin.hpp>

#include <iostream>

namespace acme {
void addEstimators(vcost::Registry& registry); // NOLINT(misc-use-internal-linkage): in acme.cpp
}

int main(int argc, char** argv) {
  try {
    vcost::Registry registry;
    vcost::popnn::addEstimators(registry);
    if (argc > 1) {
      vcost::loadPlugin(registry, argv[1]);
    } else {
      acme::addEstimators(registry);
    }

    const vcost::Target ipu2 = vcost::Target::named("ipu2");
    for (const char* name : {"Clip<half>", "NonLinearity1D<half,SWISH>"}) {
      const vcost::VertexType vertex = registry.resolve(name);
      std::cout << name << ": " << vertex.estimate({{"data", 1024}}, ipu2).cycles
                << " cycles, from " << vertex.module() << '\n';
    }
  } catch (const vcost::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
