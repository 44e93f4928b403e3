#include "popops/families.hpp"
#include "popops/scalar_edge.hpp"

namespace vcost::popops {
namespace {

Count forLoopCounter(const Vertex& /*v*/, const IpuTarget& /*ipu*/) { return 43; }

} // namespace

void addLoopCounter(Registry& registry) {
  registry.add({
      .name = "popops::ForLoopCounter",
      .summary = "Steps the counter of a loop and compares it with the limit, on the supervisor",
      .parameters = {"type"},
      .combinations = [] { return oneOf(Type::Int, Type::UnsignedInt); },
      .fields =
          FieldSpecs{scalarEdge("count", "The counter"), scalarEdge("limit", "Where the loop ends"),
                     scalarEdge("comparisonResult", "Whether the loop goes on"),
                     field::signedNumber("increment", "The step").optional()},
      .runsOn = RunsOn::Tile,
      .fidelity = Fidelity::Rough,
      .estimator = Estimator::of<forLoopCounter>(),
  });
}

} // namespace vcost::popops
