#include "machines/ipu/program/idle_keys.hpp"

#include "vcost/error.hpp"

#include <fmt/core.h>

namespace vcost::graph {
namespace {

Target usualMachineFor(const Target& target) {
  const std::string& architecture = target.architecture();
  return Target::named(architecture == "ipu1" || architecture == "ipu21" ? architecture : "ipu2");
}

bool shapesCycles(const Setting& setting) {
  return setting.kind != Setting::Kind::Text && !setting.key.starts_with("extra.") &&
         setting.key != "clockHz" && setting.key != "tiles" && setting.key != "bytesPerTile";
}

} // namespace

std::vector<std::string> idleKeyWarnings(const Target& target, const IsUnchanged& isUnchanged) {
  const Target usual = usualMachineFor(target);
  const auto isIdle = [&](const Setting& before) {
    try {
      return isUnchanged(before.key, target.with({before}));
    } catch (const Error&) {
      return false; // The key is what makes the work possible.
    }
  };
  std::vector<std::string> warnings;
  for (const Setting& setting : target.settings()) {
    const Setting* before = usual.setting(setting.key);
    if (!shapesCycles(setting) || before == nullptr || before->number == setting.number) {
      continue;
    }
    if (isIdle(*before)) {
      warnings.push_back(
          fmt::format("target key '{}' has no effect here: the cycles are the same with {}'s value",
                      setting.key, usual.name()));
    }
  }
  return warnings;
}

ProgramCost costAlone(const Program& program, const Registry& registry, const Target& target) {
  ProgramCost cost = costOf(program, registry, target);
  const std::vector<std::string> idle =
      idleKeyWarnings(target, [&](std::string_view /*key*/, const Target& usual) {
        return costOf(program, registry, usual).cycles == cost.cycles;
      });
  cost.warnings.insert(cost.warnings.end(), idle.begin(), idle.end());
  return cost;
}

} // namespace vcost::graph
