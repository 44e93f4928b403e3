#include "report/plan_report.hpp"

#include "core/text.hpp"
#include "report/table.hpp"
#include "report/units.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::report {
namespace {

std::string joinNumbers(const std::vector<std::uint64_t>& numbers, std::string_view separator) {
  std::vector<std::string> texts;
  texts.reserve(numbers.size());
  for (const std::uint64_t number : numbers) {
    texts.push_back(std::to_string(number));
  }
  return join(texts, separator);
}

std::string passText(const planner::Planner& planner, const planner::Plan& plan,
                     const planner::PassPlan& pass) {
  const planner::Phases& phases = pass.phases;
  const IpuTarget& ipu = planner.target().ipu();
  Table table("lw", 2);
  table.add({"vertex", pass.partition.vertex});
  table.add({"partition", fmt::format("{} tiles: {}", pass.tiles, partitionText(pass.partition))});
  table.add(
      {"phases", fmt::format("exchange {}, rearrangement {}, compute {}, reduction {}, sync {}",
                             phases.exchange, phases.rearrangement, phases.compute,
                             phases.reduction, phases.sync)});
  table.add({"temporaries", fmt::format("{} bytes, {} of a tile", pass.tempBytesPerTile,
                                        percent(static_cast<double>(pass.tempBytesPerTile) /
                                                ipu.bytesPerTile.real()))});
  Table others("rll", 4);
  for (const planner::PassPlan& other : plan.runnersUp) {
    if (other.pass == pass.pass) {
      others.add({std::to_string(other.cycles()),
                  std::string(unqualified(VertexName::parse(other.partition.vertex).family)),
                  partitionText(other.partition)});
    }
  }
  const std::string runnersUp = others.text();
  return fmt::format("\n{}: {} cycles, {} of peak\n{}{}{}", spelling(pass.pass), pass.cycles(),
                     percent(pass.shareOfPeak), table.text(),
                     runnersUp.empty() ? "" : "  runners-up\n", runnersUp);
}

} // namespace

std::string partitionText(const planner::Partition& partition) {
  const planner::Partition::Splits& splits = partition.splits;
  std::vector<std::string> parts;
  const auto addSplit = [&](std::string_view name, const std::vector<std::uint64_t>& ways) {
    if (std::any_of(ways.begin(), ways.end(), [](std::uint64_t each) { return each != 1; })) {
      parts.push_back(fmt::format("{} {}", name, joinNumbers(ways, "x")));
    }
  };
  addSplit("groups", {splits.groups});
  addSplit("rows", {splits.rows});
  addSplit("field", splits.field);
  addSplit("kernel", {splits.kernel});
  addSplit("in", {splits.inChannels});
  addSplit("out", {splits.outChannels});
  addSplit("serial in", {partition.serialInChannels});
  addSplit("serial out", {partition.serialOutChannels});
  std::string text = parts.empty() ? "not split" : join(parts, ", ");
  if (!partition.expandedDims.empty()) {
    text += "; expanded " + joinNumbers(partition.expandedDims, ",");
  }
  return text + (partition.swapOperands ? "; swapped" : "");
}

std::string planText(const planner::Planner& planner, const planner::Plan& plan) {
  const Target& target = planner.target();
  std::string text =
      fmt::format("{} cycles, {} on {}, {} of peak\n", plan.cycles(),
                  withPrefix(static_cast<double>(plan.cycles()) / target.clockHz(), "s"),
                  target.name(), percent(plan.shareOfPeak()));
  for (const planner::PassPlan& pass : plan.passes) {
    text += passText(planner, plan, pass);
  }
  return text;
}

} // namespace vcost::report
