#include "commands/graph/graph_report.hpp"

#include "core/text.hpp"
#include "io/json_writer.hpp"
#include "render/table.hpp"
#include "render/units.hpp"

#include <fmt/core.h>

namespace vcost::commands {

std::string graphText(const graph::ProgramCost& cost, const Target& target) {
  constexpr std::size_t kMostVerticesShown = 10;
  const auto share = [&](std::uint64_t cycles) {
    return render::percent(render::shareOf(cycles, cost.cycles));
  };
  render::Table steps("ll");
  steps.add({"step", "kind", "runs", "cycles", "share", "critical tile", "balance"});
  for (std::size_t i = 0; i != cost.steps.size(); ++i) {
    const graph::StepCost& step = cost.steps[i];
    steps.add({step.name.empty() ? std::to_string(i) : step.name, std::string(spelling(step.kind)),
               std::to_string(step.runs), std::to_string(step.cycles),
               share(step.runs * step.cycles), std::to_string(step.criticalTile),
               render::percent(step.balance)});
  }
  render::Table vertices("rrll");
  vertices.add({"cycles", "share", "module", "vertex on a critical tile"});
  for (std::size_t i = 0; i != cost.vertices.size() && i != kMostVerticesShown; ++i) {
    const graph::VertexCost& vertex = cost.vertices[i];
    vertices.add(
        {std::to_string(vertex.cycles), share(vertex.cycles), vertex.module, vertex.vertex});
  }
  render::Table fidelities("rrl");
  fidelities.add({"cycles", "share", "fidelity"});
  for (const auto& [fidelity, cycles] : cost.cyclesByFidelity) {
    fidelities.add({std::to_string(cycles), share(cycles), std::string(spelling(fidelity))});
  }
  return fmt::format("{} cycles, {} flops, {} on {}\n\n{}\n{}\n{}", cost.cycles, cost.flops,
                     render::withPrefix(static_cast<double>(cost.cycles) / target.clockHz(), "s"),
                     printable(target.name()), steps.text(), vertices.text(), fidelities.text());
}

std::string graphJson(const graph::ProgramCost& cost, const Target& target) {
  return io::jsonLine([&](io::JsonWriter& json) {
    json.beginObject()
        .member("target", target.name())
        .member("cycles", cost.cycles)
        .member("flops", cost.flops);
    json.member("seconds", static_cast<double>(cost.cycles) / target.clockHz());
    json.member("fidelity", spelling(cost.fidelity())).key("cyclesByFidelity").beginObject();
    for (const auto& [fidelity, cycles] : cost.cyclesByFidelity) {
      json.member(spelling(fidelity), cycles);
    }
    json.endObject().key("steps").beginArray();
    for (const graph::StepCost& step : cost.steps) {
      json.beginObject()
          .member("name", step.name)
          .member("kind", spelling(step.kind))
          .member("runs", step.runs);
      json.member("cycles", step.cycles).member("overhead", step.overhead);
      json.member("criticalTile", step.criticalTile).member("balance", step.balance).endObject();
    }
    json.endArray().key("vertices").beginArray();
    for (const graph::VertexCost& vertex : cost.vertices) {
      json.beginObject().member("vertex", vertex.vertex).member("module", vertex.module);
      json.member("cycles", vertex.cycles).endObject();
    }
    json.endArray().array("warnings", cost.warnings).endObject();
  });
}

} // namespace vcost::commands
