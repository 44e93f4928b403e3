#include "support/costing.hpp"
#include "vcost/graph.hpp"

#include <algorithm>

namespace vcost::testing {
namespace {

/// Matmuls of 64 rows, from each width to the next.
networks::Graph tower(const networks::Integers& widths) {
  networks::Graph graph;
  std::string x = graph.input("x", {64, widths.front()});
  for (std::size_t layer = 1; layer != widths.size(); ++layer) {
    x = graph.apply("MatMul", {x, graph.weight({widths[layer - 1], widths[layer]})});
  }
  graph.outputs = {x};
  return graph;
}

/// Its links take no time to speak of.
Target chipWith(double memoryBytes) {
  return Target::fromJson(R"({"kind":"npu","clockHz":1e9,"memoryBytesPerSecond":1e15,
                              "linkBytesPerSecond":1e18,"matrixFlopsPerSecond":{"f32":1e9}})")
      .with({{"memoryBytes", memoryBytes}});
}

TEST_CASE("No other cuts give a quicker slowest stage", "[network]") {
  const networks::Graph graph = tower({64, 512, 32, 32, 900, 100, 300, 300, 8});
  const model::NetworkCost whole = costOf(graph, chipWith(1e9));
  const auto cycles = [&](std::size_t first, std::size_t end) {
    return whole.range(first, end - first).phases.total();
  };
  std::uint64_t best = whole.cycles();
  for (std::size_t a = 1; a != 7; ++a) {
    for (std::size_t b = a + 1; b != 8; ++b) {
      best = std::min(best, std::max({cycles(0, a), cycles(a, b), cycles(b, 8)}));
    }
  }
  const model::NetworkCost staged = costOf(graph, chipWith(1e9), {.stages = 3});
  CHECK(staged.runsPerSecond() == Approx(1e9 / static_cast<double>(best)));
  CHECK(staged.cycles() == whole.cycles());
}

TEST_CASE("Stages pay for what they send", "[network]") {
  const networks::Graph graph = tower({100, 100, 100});
  const Target slow = chipWith(1e9).with({{"linkBytesPerSecond", 1e9}});
  const model::NetworkCost staged = costOf(graph, slow, {.stages = 2});
  CHECK(staged.stages.front().sentBytes == 64 * 100 * 4);
  CHECK(staged.cycles() == costOf(graph, slow).cycles() + (64ULL * 100 * 4));
}

TEST_CASE("A network that does not fit is told how many stages would", "[network]") {
  const networks::Graph graph = tower({1000, 1000, 1000, 1000, 1000, 1000}); // 4 MB a layer.
  const model::NetworkCost whole = costOf(graph, chipWith(9e6));
  CHECK_FALSE(whole.memory.fits());
  CHECK(warningsWith(whole, ".stages = 3 would fit") == 1);
  CHECK_FALSE(costOf(graph, chipWith(9e6), {.stages = 2}).memory.fits());
  const model::NetworkCost staged = costOf(graph, chipWith(9e6), {.stages = 3});
  CHECK(staged.memory.fits());
  CHECK(staged.memory.weights == 8'000'000);
  CHECK(errorOf([&] { static_cast<void>(costOf(graph, chipWith(9e6), {.stages = 6})); }).field() ==
        "stages");
}

TEST_CASE("A long network can be cut as often as the limit allows", "[network]") {
  const networks::Graph graph = tower(networks::Integers(1100, 8));
  CHECK(costOf(graph, chipWith(1e9), {.stages = 1024}).stages.size() == 1024);
}

TEST_CASE("IPUs form a pipeline too", "[network]") {
  const model::NetworkCost staged = costOf(tower({128, 128, 128}), ipu2(), {.stages = 2});
  REQUIRE(staged.stages.size() == 2);
  CHECK(staged.stages[0].cycles > staged.stages[1].cycles);
  CHECK_FALSE(staged.isLowerBound());
}

TEST_CASE("A range of layers has the bytes that cross its ends", "[network]") {
  networks::Graph graph = tower({10, 20, 30, 10});
  graph.outputs = {graph.apply("Add", {graph.outputs.front(), "x"})};
  const model::NetworkCost cost = costOf(graph, chipWith(1e9));
  const model::RangeCost middle = cost.range(1, 1);
  CHECK(middle.macs == 64 * 20 * 30);
  CHECK(middle.bytesIn == 64 * (10 + 20) * 4); // The input waits for the addition.
  CHECK(middle.bytesOut == 64 * (10 + 30) * 4);
  CHECK(errorOf([&] { static_cast<void>(cost.range(3, 2)); }).code() == ErrorCode::BadInput);
}

TEST_CASE("A Coster keeps its plans, and a layer can keep its program", "[network]") {
  const model::Network network = networkOf(tower({64, 32, 64, 32}));
  const model::Coster coster(builtins(), ipu2());
  std::size_t planned = 0;
  const model::CostOptions options{.progress = [&](std::size_t, std::size_t) { ++planned; },
                                   .keepsPrograms = true};
  const model::NetworkCost cost = coster.costOf(network, options);
  CHECK(coster.costOf(network, options).cycles() == cost.cycles());
  CHECK(planned == 2);
  CHECK(coster.costOf(network, {.element = vcost::Element::F16}).cycles() ==
        model::costOf(network, builtins(), ipu2(), {.element = vcost::Element::F16}).cycles());

  const model::Layer& first = cost.layers.front();
  CHECK(graph::costOf(first.program, builtins(), ipu2()).cycles == first.cycles());
  const planner::Problem problem{planner::Matmul{.m = 64, .k = 64, .n = 32}, Type::Float};
  // Its shape recurs, so it launches two copies: of 24 bytes a tile, and of 8.
  constexpr std::uint64_t kCopies = (33 + 3) + (33 + 1);
  CHECK(planner::Planner(builtins(), ipu2()).cost(problem, first.partitions).cycles() + kCopies ==
        first.cycles());
}

} // namespace
} // namespace vcost::testing
