// The one place that names the kind with a machine of its own. Any other runs kernels.

#include "machines/ipu/pricing/ipu_machine.hpp"
#include "machines/kernels/kernel_machine.hpp"

namespace vcost::model {

bool hasPlanner(const Target& target) { return target.kind() == "ipu"; }

std::unique_ptr<Machine> machineFor(const Registry& registry, const Target& target) {
  return (hasPlanner(target) ? ipuMachine : kernelMachine)(registry, target);
}

} // namespace vcost::model
