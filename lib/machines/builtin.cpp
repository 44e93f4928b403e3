// The one list of the kinds that have a machine of their own. Any other runs kernels.

#include "machines/ipu/pricing/ipu_machine.hpp"
#include "machines/kernels/kernel_machine.hpp"

#include <array>

namespace vcost::model {

std::unique_ptr<Machine> machineFor(const Registry& registry, const Target& target) {
  constexpr std::array kMachines{std::pair(std::string_view("ipu"), &ipuMachine)};
  for (const auto& [kind, make] : kMachines) {
    if (target.kind() == kind) {
      return make(registry, target);
    }
  }
  return kernelMachine(registry, target);
}

} // namespace vcost::model
