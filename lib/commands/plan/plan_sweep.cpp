#include "commands/plan/plan_sweep.hpp"

#include "commands/doubts.hpp"
#include "core/text.hpp"
#include "machines/ipu/planner/alone.hpp"
#include "machines/ipu/planner/problem_json.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::commands {
namespace {

Point pointOf(const planner::Plan& plan, const Target& target, bool strict) {
  const planner::Phases phases = plan.phases();
  std::vector<std::string> vertices;
  vertices.reserve(plan.passes.size());
  for (const planner::PassPlan& pass : plan.passes) {
    vertices.emplace_back(unqualified(VertexName::parse(pass.partition.vertex).family));
  }
  return {{plan.cycles(), plan.flops(), static_cast<double>(plan.cycles()) / target.clockHz(),
           plan.shareOfPeak(), plan.tempBytesPerTile(), phases.exchange, phases.rearrangement,
           phases.compute, phases.reduction, phases.sync, join(vertices, " "),
           std::string(spelling(plan.fidelity()))},
          doubtsOfTotal(plan.fidelity(), plan.warnings, strict)};
}

} // namespace

planner::Problem problemOf(std::string_view operation, std::span<const io::Json> values) {
  io::JsonBuilder keys;
  keys.beginObject().key("op").text(operation);
  for (const io::Json value : values) {
    keys.key(value.key()).copy(value);
  }
  return planner::readProblem(keys.endObject().root());
}

Sweep outlinePlans(const PlanSweepRequest& request) {
  using Style = Figure::Style;
  Sweep sweep = request.grid.outline({{"cycles", "cycles"},
                                      {"flops"},
                                      {"seconds", "time", Style::Seconds},
                                      {"shareOfPeak", "of peak", Style::Share},
                                      {"tempBytesPerTile", "temporaries", Style::Bytes},
                                      {"exchange"},
                                      {"rearrangement"},
                                      {"compute"},
                                      {"reduction"},
                                      {"sync"},
                                      {"vertex", "vertex", Style::Text},
                                      {"fidelity", "fidelity", Style::Text}});
  sweep.subject = {{"op", request.operation}};
  return sweep;
}

Sweep sweepPlans(const Registry& registry, const PlanSweepRequest& request) {
  Sweep sweep = outlinePlans(request);
  Fidelity worst = Fidelity::Measured;
  const auto planAt = [&](const Target& target, std::span<const io::Json> values) {
    try {
      const planner::Plan plan = planner::planAlone(problemOf(request.operation, values),
                                                    request.options, registry, target);
      worst = std::max(worst, plan.fidelity());
      return pointOf(plan, target, request.strict);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::DoesNotFit) {
        throw;
      }
      return Point{{}, {"no plan fits a tile at the points that have no figures"}};
    }
  };
  request.grid.walk(planAt, sweep);
  sweep.remark = fmt::format("fidelity {}", spelling(worst));
  return sweep;
}

} // namespace vcost::commands
