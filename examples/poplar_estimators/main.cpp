// Adds a table of Poplar estimators to a registry, and queries it.

#include "estimators.hpp"

#include <vcost/poplar_compat.hpp>
#include <vcost/vcost.hpp>

#include <iostream>

namespace {

void run() {
  vcost::Registry registry;
  vcost::poplar_compat::addTable(registry, acme::makePerfFunctionTable(),
                                 {.module = "acme",
                                  .runsOn = vcost::RunsOn::Tile,
                                  .runsOnByFamily = {{"acme::ClearRows", vcost::RunsOn::Worker}},
                                  .fidelity = vcost::Fidelity::Detailed});
  const vcost::Target ipu2 = vcost::Target::named("ipu2");

  const vcost::Result rotary =
      registry.estimate("Rotary<half,Halves>", {{"data", 1024}, {"headSize", 64}}, ipu2);
  std::cout << "Rotary: " << rotary.cycles << " cycles\n";

  const vcost::Result clear = registry.estimate("ClearRows", {{"rows", {64, 8}}}, ipu2);
  std::cout << "ClearRows: " << clear.seconds(ipu2) << " s\n";
}

} // namespace

int main() {
  try {
    run();
  } catch (const vcost::Error& error) {
    std::cerr << spelling(error.code()) << ": " << error.what() << '\n';
    return 1;
  }
}
