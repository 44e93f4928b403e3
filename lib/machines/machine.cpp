#include "machines/machine.hpp"

#include "machines/ipu/pricing/ipu_machine.hpp"
#include "machines/kernels/kernel_machine.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::model {

planner::Phases scaled(const planner::Phases& phases, Count times) {
  const auto all = [&](std::uint64_t cycles) { return (times * cycles).value(); };
  return {all(phases.exchange), all(phases.rearrangement), all(phases.compute),
          all(phases.reduction), all(phases.sync)};
}

void StepPrice::mention(const std::string& part) {
  if (plan.find(part) == std::string::npos) {
    plan += (plan.empty() ? "" : "; ") + part;
  }
}

void StepPrice::add(const StepPrice& other, Count times) {
  if (times == 0) {
    return;
  }
  phases += scaled(other.phases, times);
  flops += times * other.flops;
  tempBytes = max(tempBytes, other.tempBytes);
  fidelity = std::max(fidelity, other.fidelity);
  mention(times == 1 ? other.plan : fmt::format("{} times ({})", times.value(), other.plan));
  warnings.insert(warnings.end(), other.warnings.begin(), other.warnings.end());
  for (const auto& [element, macs] : other.macsByType) {
    macsByType[element] += times * macs;
  }
  partitions.insert(partitions.end(), other.partitions.begin(), other.partitions.end());
  if (times == 1) {
    program.insert(program.end(), other.program.begin(), other.program.end());
  } else if (!other.program.empty()) {
    program.emplace_back(graph::Repeat{"repeat", times.value(), other.program});
  }
}

ProductType ProductType::standingIn(Element held, Element wanted, const Target& target) {
  if (held == wanted) {
    return {held};
  }
  return {held, fmt::format("{} does not multiply {}, so {} stands in", target.name(),
                            spelling(wanted), spelling(held))};
}

void ProductType::chargeTo(StepPrice& price, Count macs) const {
  price.macsByType[element] += macs;
  if (!warning.empty()) {
    price.warnings.push_back(warning);
  }
}

std::unique_ptr<Machine> machineFor(const Registry& registry, const Target& target) {
  return target.isIpu() ? ipuMachine(registry, target) : kernelMachine(registry, target);
}

} // namespace vcost::model
