#include "machines/machine.hpp"

#include "machines/ipu/pricing/ipu_machine.hpp"
#include "machines/kernels/kernel_machine.hpp"

#include <algorithm>

namespace vcost::model {

void StepPrice::mention(const std::string& part) {
  if (plan.find(part) == std::string::npos) {
    plan += (plan.empty() ? "" : "; ") + part;
  }
}

void StepPrice::add(const StepPrice& other, Count times) {
  const planner::Phases& once = other.phases;
  const auto all = [&](std::uint64_t cycles) { return (times * cycles).value(); };
  phases += {all(once.exchange), all(once.rearrangement), all(once.compute), all(once.reduction),
             all(once.sync)};
  flops += times * other.flops;
  tempBytes = max(tempBytes, other.tempBytes);
  fidelity = std::max(fidelity, other.fidelity);
  mention(times == 1 ? other.plan : std::to_string(times.value()) + " times (" + other.plan + ')');
  warnings.insert(warnings.end(), other.warnings.begin(), other.warnings.end());
}

std::unique_ptr<Machine> machineFor(const Registry& registry, const Target& target,
                                    const CostOptions& options) {
  return target.isIpu() ? ipuMachine(registry, target, options) : kernelMachine(registry, target);
}

} // namespace vcost::model
