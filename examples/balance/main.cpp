// Plans a matmul, adds uneven work after it, and balances that work by a local search.

#include <vcost/graph.hpp>
#include <vcost/modules/poplin.hpp>
#include <vcost/modules/popnn.hpp>
#include <vcost/modules/popops.hpp>
#include <vcost/planner.hpp>
#include <vcost/vcost.hpp>

#include <iostream>

namespace {

using namespace vcost;

constexpr std::uint64_t kTiles = 16;

/// Moves one vertex off the critical tile, if that leaves both tiles faster than it was.
bool improve(graph::Placement& placement, std::size_t step) {
  const std::uint64_t critical = placement.criticalTile(step);
  const std::uint64_t slowest = placement.tileCycles(step, critical);
  for (const graph::VertexId vertex : placement.verticesOn(step, critical)) {
    for (std::uint64_t tile = 0; tile != kTiles; ++tile) {
      placement.move(vertex, tile);
      if (placement.tileCycles(step, tile) < slowest) {
        return true;
      }
    }
    placement.move(vertex, critical);
  }
  return false;
}

void run() {
  Registry registry;
  popops::addEstimators(registry);
  popnn::addEstimators(registry);
  poplin::addEstimators(registry);
  const Target target = Target::named("ipu2").with({{"tiles", kTiles}});

  const planner::Planner planner(registry, target);
  const planner::Plan plan =
      planner.plan({.operation = planner::Matmul{.m = 128, .k = 256, .n = 512}});
  graph::Program program = planner.lower(plan);

  // Rows that grow longer, dealt out four to a tile.
  graph::ComputeSet activate{"activate"};
  for (std::uint64_t row = 0; row != 4 * kTiles; ++row) {
    activate.vertices.push_back(
        {"NonLinearity1D<half,SWISH>", {{"data", 32 * (row + 1)}}, {row / 4}});
  }
  program.emplace_back(activate);
  const graph::ProgramCost cost = graph::costOf(program, registry, target);

  const std::size_t step = cost.steps.size() - 1;
  graph::Placement placement(program, registry, target);
  while (improve(placement, step)) {
  }
  std::cout << "matmul: " << plan.cycles() << " cycles\n"
            << "activation: " << cost.cycles - plan.cycles() << " cycles, and "
            << placement.cycles() - plan.cycles() << " once balanced\n"
            << (placement.cycles() < cost.cycles ? "improved\n" : "no better\n");
}

} // namespace

int main() {
  try {
    run();
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
