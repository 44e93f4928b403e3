#include "commands/plan/report.hpp"

#include "core/text.hpp"
#include "machines/ipu/planner/partition_text.hpp"
#include "machines/ipu/planner/plan_json.hpp"
#include "render/table.hpp"
#include "render/units.hpp"

#include <fmt/core.h>

namespace vcost::commands {
namespace {

std::string passText(const planner::Plan& plan, const Target& target,
                     const planner::PassPlan& pass) {
  const planner::Phases& phases = pass.phases;
  const IpuTarget& ipu = target.ipu();
  render::Table table("lw", 2);
  table.add({"vertex", pass.partition.vertex});
  table.add({"partition", fmt::format("{} tiles: {}", pass.tiles, partitionText(pass.partition))});
  table.add(
      {"phases", fmt::format("exchange {}, rearrangement {}, compute {}, reduction {}, sync {}",
                             phases.exchange, phases.rearrangement, phases.compute,
                             phases.reduction, phases.sync)});
  table.add({"temporaries", fmt::format("{} bytes, {} of a tile", pass.tempBytesPerTile,
                                        render::percent(static_cast<double>(pass.tempBytesPerTile) /
                                                        ipu.bytesPerTile.real()))});
  table.add({"fidelity", std::string(spelling(pass.fidelity))});
  render::Table others("rll", 4);
  for (const planner::PassPlan& other : plan.runnersUp) {
    if (other.pass == pass.pass) {
      others.add({std::to_string(other.cycles()),
                  std::string(unqualified(VertexName::parse(other.partition.vertex).family)),
                  partitionText(other.partition)});
    }
  }
  const std::string runnersUp = others.text();
  return fmt::format("\n{}: {} cycles, {} of peak\n{}{}{}", spelling(pass.pass), pass.cycles(),
                     render::percent(pass.shareOfPeak), table.text(),
                     runnersUp.empty() ? "" : "  runners-up\n", runnersUp);
}

} // namespace

std::string planText(const planner::Plan& plan, const Target& target) {
  std::string text =
      fmt::format("{} cycles, {} on {}, {} of peak\n", plan.cycles(),
                  render::withPrefix(static_cast<double>(plan.cycles()) / target.clockHz(), "s"),
                  printable(target.name()), render::percent(plan.shareOfPeak()));
  for (const planner::PassPlan& pass : plan.passes) {
    text += passText(plan, target, pass);
  }
  return text;
}

std::string planJson(const planner::Plan& plan, const Target& target) {
  return io::jsonLine([&](io::JsonWriter& json) {
    planner::writePlan(json.beginObject(), plan, target);
    json.endObject();
  });
}

} // namespace vcost::commands
