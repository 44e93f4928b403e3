#include "machines/ipu/planner/alone.hpp"

#include "machines/ipu/planner/convolution.hpp"
#include "machines/ipu/program/alone.hpp"

namespace vcost::planner {

Plan planAlone(const Problem& problem, const SearchOptions& options, const Registry& registry,
               const Target& target) {
  Plan plan = Planner(registry, target).plan(problem, options);
  warnOfIdleKeys(plan, registry, target, &options);
  return plan;
}

void warnOfIdleKeys(Plan& plan, const Registry& registry, const Target& target,
                    const SearchOptions* search) {
  const Problem& problem = plan.problem;
  graph::addIdleKeys(plan.warnings, target, [&](std::string_view key, const Target& before) {
    if (key == convUnitsKey(typesOf(problem.type, problem.partialsType, target))) {
      return false; // Every plan says so itself.
    }
    // Costing is far quicker than searching, and most keys show already there.
    const Planner planner(registry, before);
    return planner.cost(problem, plan.partitions()).cycles() == plan.cycles() &&
           (search == nullptr || planner.plan(problem, *search).cycles() == plan.cycles());
  });
}

} // namespace vcost::planner
