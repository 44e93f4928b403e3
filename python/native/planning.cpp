// What `plan` and `graph` give.

#include "commands/doubts.hpp"
#include "commands/graph/graph_report.hpp"
#include "commands/plan/plan_sweep.hpp"
#include "commands/plan/report.hpp"
#include "commands/spellers.hpp"
#include "grid.hpp"
#include "io/file.hpp"
#include "machines/ipu/planner/alone.hpp"
#include "machines/ipu/planner/plan_file.hpp"
#include "machines/ipu/planner/problem_json.hpp"
#include "machines/ipu/program/alone.hpp"
#include "machines/ipu/program/program_file.hpp"
#include "native.hpp"
#include "signals.hpp"

#include <optional>
#include <utility>

namespace vcost::python {
namespace {

/// A result as JSON, and the warnings to give.
using Reported = std::pair<std::string, std::vector<std::string>>;

Reported reportPlan(const planner::PlanFile& file, bool strict) {
  return {commands::planJson(file.plan, file.target),
          commands::doubtsOfTotal(file.plan.fidelity(), file.plan.warnings, strict)};
}

Reported planProblem(const Registry& registry, const Target& target, const py::dict& keys,
                     planner::SearchOptions options, bool strict) {
  const planner::Problem problem = planner::readProblem(toDocument("", keys).root());
  Reported reported;
  interruptibly([&](const Poll& poll) {
    options.poll = &poll;
    reported = reportPlan({planner::planAlone(problem, options, registry, target), target}, strict);
  });
  return reported;
}

py::dict sweepProblem(const Registry& registry, const std::string& operation, bool useBounds,
                      const py::object& given) {
  const auto depthOf = [](std::string_view key) { return planner::takesList(key) ? 1U : 0U; };
  commands::PlanSweepRequest request{operation,
                                     toGrid(given, commands::kMostPlansSwept, depthOf),
                                     {.useBounds = useBounds},
                                     given.attr("strict").cast<bool>()};
  return sweepAsDict(given, commands::outlinePlans(request), [&](const Poll& poll) {
    request.options.poll = &poll;
    request.grid.progress = asProgress(poll);
    return commands::sweepPlans(registry, request);
  });
}

/// `source` is a path, as bytes, or the contents of a file, as a mapping. Messages call it `key`.
template <typename Read>
auto readSource(std::string_view key, py::handle source, const Read& read) {
  return py::isinstance<py::bytes>(source) ? io::readJsonFile(source.cast<std::string>(), read)
                                           : read(toDocument(key, source).root());
}

planner::PlanFile readPlan(const Registry& registry, py::handle source,
                           const std::optional<Target>& instead) {
  return readSource("plan", source, [&](io::Json saved) {
    return planner::readPlanFile(saved, registry, {instead}, commands::spellAsPython);
  });
}

Reported costPlan(const Registry& registry, const py::object& source,
                  const std::optional<Target>& instead, bool strict) {
  planner::PlanFile file = readPlan(registry, source, instead);
  planner::warnOfIdleKeys(file.plan, registry, file.target);
  return reportPlan(file, strict);
}

Reported lowerPlan(const Registry& registry, const py::object& source,
                   const std::optional<Target>& instead) {
  const planner::PlanFile file = readPlan(registry, source, instead);
  const graph::Program program = planner::Planner(registry, file.target).lower(file.plan);
  return {graph::ProgramFile{program, file.target}.json(), file.plan.warnings};
}

Reported costProgram(const Registry& registry, const py::object& source,
                     const std::optional<Target>& instead, const std::optional<std::string>& trace,
                     bool strict) {
  const graph::ProgramFile file = readSource("program", source, [&](io::Json document) {
    return graph::readProgramFile(document, registry, {instead});
  });
  Reported reported;
  interruptibly([&](const Poll& poll) {
    const graph::ProgramCost cost = graph::costAlone(file.program, registry, file.target);
    reported = {commands::graphJson(cost, file.target),
                commands::doubtsOfTotal(cost.fidelity(), cost.warnings, strict)};
    poll();
    if (trace) {
      io::writeFile(*trace, commands::graphTrace(file.program, cost, file.target));
    }
  });
  return reported;
}

} // namespace

void definePlanning(py::class_<Registry>& registry) {
  registry
      .def("plan",
           [](const Registry& self, const Target& target, const py::dict& keys, std::size_t top,
              bool useBounds,
              bool strict) { return planProblem(self, target, keys, {top, useBounds}, strict); })
      .def("sweep_plans", sweepProblem)
      .def("cost_plan", costPlan)
      .def("lower_plan", lowerPlan)
      .def("graph", costProgram);
}

} // namespace vcost::python
