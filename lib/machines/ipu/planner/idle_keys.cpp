#include "machines/ipu/planner/idle_keys.hpp"

#include "machines/ipu/planner/convolution.hpp"
#include "machines/ipu/program/idle_keys.hpp"

#include <optional>

namespace vcost::planner {
namespace {

/// `options` are those of the plan's search, if it had one.
void addIdleKeyWarnings(Plan& plan, const Registry& registry, const Target& target,
                        const std::optional<SearchOptions>& options) {
  const Problem& problem = plan.problem;
  const auto isUnchanged = [&](std::string_view key, const Target& usual) {
    if (key == convUnitsKey(typesOf(problem.type, problem.partialsType, target))) {
      return false; // Every plan says so itself.
    }
    // Costing is far quicker than searching, and most keys show already there.
    const Planner planner(registry, usual);
    return planner.cost(problem, plan.partitions()).cycles() == plan.cycles() &&
           (!options || planner.plan(problem, *options).cycles() == plan.cycles());
  };
  const std::vector<std::string> idle = graph::idleKeyWarnings(target, isUnchanged);
  plan.warnings.insert(plan.warnings.end(), idle.begin(), idle.end());
}

} // namespace

Plan planAlone(const Problem& problem, const SearchOptions& options, const Registry& registry,
               const Target& target) {
  Plan plan = Planner(registry, target).plan(problem, options);
  addIdleKeyWarnings(plan, registry, target, options);
  return plan;
}

void warnOfIdleKeys(Plan& plan, const Registry& registry, const Target& target) {
  addIdleKeyWarnings(plan, registry, target, std::nullopt);
}

} // namespace vcost::planner
