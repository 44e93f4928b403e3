#include "machines/ipu/pricing/launches.hpp"

#include "machines/ipu/program/walk.hpp"
#include "vcost/graph.hpp"

#include <algorithm>

namespace vcost::model {
namespace {

void describe(Launch& launch, const graph::Step& step, const Registry& registry,
              const Target& target) {
  if (const auto* set = std::get_if<graph::ComputeSet>(&step)) {
    const graph::PlacedVertex& placed = set->vertices.front();
    const VertexType vertex = registry.resolve(placed.vertex);
    const double own = vertex.estimate(placed.fields, target).clockCycles(target);
    launch.vertex = vertex.name();
    launch.fields = placed.fields;
    launch.factor = own == 0 ? 1 : static_cast<double>(launch.cycles()) / own;
  } else {
    launch.activity = std::holds_alternative<graph::Exchange>(step) ? "exchange" : "copy";
  }
}

} // namespace

Type poplarType(Element element) {
  const unsigned bits = bitsOf(element);
  if (element == Element::Bool) {
    return Type::Bool;
  }
  if (isFloating(element)) {
    return bits > 16 ? Type::Float : Type::Half;
  }
  if (bits <= 16) {
    return bits <= 8 ? Type::SignedChar : Type::Short;
  }
  return bits == 32 ? Type::Int : Type::LongLong;
}

void addLaunches(Price& price, const graph::Program& program,
                 std::span<const planner::Phase> phases, const Registry& registry,
                 const Target& target, bool describes) {
  const graph::ProgramCost cost = graph::costOf(program, registry, target);
  std::size_t index = 0;
  graph::forEachStep(program, [&](const graph::Step& step, Count runs) {
    const graph::StepCost& its = cost.steps.at(index);
    Launch& launch = price.launches.emplace_back(Launch{
        .phases = {.sync = its.overhead}, .fidelity = cost.fidelity(), .runs = runs.value()});
    launch.phases.*phases[index++] += its.cycles - its.overhead;
    if (describes) {
      describe(launch, step, registry, target);
    }
  });
  price.flops += cost.flops;
  price.warnings.insert(price.warnings.end(), cost.warnings.begin(), cost.warnings.end());
}

} // namespace vcost::model
