#include "machines/ipu/program/alone.hpp"

namespace vcost::graph {

void addIdleKeys(std::vector<std::string>& warnings, const Target& target,
                 const IsUnchanged& isUnchanged) {
  const std::string& architecture = target.architecture();
  const Target usual =
      Target::named(architecture == "ipu1" || architecture == "ipu21" ? architecture : "ipu2");
  const std::vector<std::string> idle =
      idleKeyWarnings(target, usual, [&](std::string_view key, const Target& before) {
        return key != "clockHz" && key != "tiles" && key != "bytesPerTile" &&
               !key.starts_with("extra.") && isUnchanged(key, before);
      });
  warnings.insert(warnings.end(), idle.begin(), idle.end());
}

ProgramCost costAlone(const Program& program, const Registry& registry, const Target& target) {
  ProgramCost cost = costOf(program, registry, target);
  addIdleKeys(cost.warnings, target, [&](std::string_view /*key*/, const Target& before) {
    return costOf(program, registry, before).cycles == cost.cycles;
  });
  return cost;
}

} // namespace vcost::graph
