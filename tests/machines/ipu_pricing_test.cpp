#include "support/costing.hpp"
#include "support/shell.hpp"

namespace vcost::testing {
namespace {

model::NetworkCost ipuCostOf(const networks::Graph& graph, const Target& target = ipu2()) {
  return costOf(graph, target, {.element = vcost::Element::F16});
}

model::NetworkCost sumOver(std::int64_t axis, const std::vector<networks::Dim>& shape) {
  networks::Graph graph;
  graph.outputs = {graph.apply("ReduceSum", {graph.input("x", shape), graph.integers({axis})})};
  return ipuCostOf(graph);
}

model::NetworkCost lookUp(std::int64_t rows, std::int64_t columns, std::int64_t indices) {
  networks::Graph graph;
  graph.outputs = {graph.apply("Gather", {graph.weight({rows, columns}),
                                          graph.input("i", {indices}, networks::Element::Int64)})};
  return ipuCostOf(graph);
}

TEST_CASE("An outer axis is reduced in stages, and an inner one where it lies", "[machines]") {
  const model::NetworkCost inner = sumOver(1, {5888, 64});
  const model::NetworkCost outer = sumOver(0, {5888, 64});
  CHECK(inner.phases().exchange == 0);
  CHECK(contains(inner.layers[0].plan, "ContinuousReduce"));
  CHECK(contains(outer.layers[0].plan, "STRIDED_REDUCE"));
  const Count exchange = ipu2().ipu().syncCycles + ipu2().ipu().exchangeSetupCycles;
  CHECK(outer.phases().sync / exchange == 3); // From 1,472 tiles to 39, to 7, and to one.
}

TEST_CASE("The index of a maximum takes no longer in a shorter row", "[machines]") {
  std::uint64_t shorter = 0;
  for (const std::int64_t length : {16, 256, 1471, 50000}) {
    networks::Graph graph;
    graph.outputs = {graph.apply("ArgMax", {graph.input("x", {1, length})}, {{"axis", 1}})};
    const std::uint64_t cycles = ipuCostOf(graph).cycles();
    CHECK(shorter <= cycles);
    shorter = cycles;
  }
}

TEST_CASE("A larger table leaves fewer tiles to share the indices", "[machines]") {
  CHECK(lookUp(1'000'000, 200, 10'000).cycles() > 5 * lookUp(1'000, 200, 10'000).cycles());
  // Every tile sees each of a million indices, which alone are more than its memory.
  CHECK_FALSE(lookUp(100'000'000, 4, 1'000'000).memory.fits());
  CHECK(lookUp(1'000'000, 4, 1'000).memory.fits());
}

TEST_CASE("A scatter that adds has a vertex of its own", "[machines]") {
  networks::Graph graph;
  const networks::Names operands{graph.input("table", {1000, 64}),
                                 graph.input("i", {50, 1}, networks::Element::Int64),
                                 graph.input("rows", {50, 64})};
  graph.outputs = {graph.apply("ScatterND", operands, {{"reduction", "add"}}),
                   graph.apply("ScatterND", operands)};
  const model::NetworkCost cost = ipuCostOf(graph);
  CHECK(contains(cost.layers[0].plan, "ScaledMultiUpdateOp<half,half,false,ADD>"));
  CHECK(contains(cost.layers[1].plan, "MultiUpdate<half>"));
}

TEST_CASE("A recurrent layer fetches its weights once", "[machines]") {
  const auto exchange = [](std::int64_t steps) {
    networks::Graph graph;
    graph.outputs = {graph.apply("RNN",
                                 {graph.input("x", {steps, 8, 2048}), graph.weight({1, 2048, 2048}),
                                  graph.weight({1, 2048, 2048})},
                                 {{"hidden_size", 2048}})};
    return ipuCostOf(graph).phases().exchange;
  };
  CHECK(exchange(2) - exchange(1) < exchange(1));
  CHECK(exchange(11) - exchange(1) == 10 * (exchange(2) - exchange(1)));
}

TEST_CASE("Operands that lie alike are added without an exchange", "[machines]") {
  networks::Graph graph;
  const std::string x = graph.input("x", {64, 64});
  const std::string first = graph.apply("MatMul", {x, graph.weight({64, 64})});
  const std::string second =
      graph.apply("MatMul", {graph.apply("Relu", {first}), graph.weight({64, 64})});
  const std::string alike = graph.apply("Add", {first, second});
  graph.outputs = {graph.apply("Add", {alike, graph.apply("Transpose", {first})})};
  const model::NetworkCost cost = ipuCostOf(graph);
  CHECK(cost.layers[3].phases.exchange == 0);
  CHECK(cost.layers[5].phases.exchange > 0);
}

TEST_CASE("A product regroups an operand that no product left, once", "[machines]") {
  networks::Graph graph;
  const std::string first =
      graph.apply("MatMul", {graph.input("x", {64, 64}), graph.weight({64, 64})});
  const std::string rows = graph.apply("Softmax", {first});
  for (const std::string& operand : {first, rows, rows}) {
    graph.outputs.push_back(graph.apply("MatMul", {operand, graph.weight({64, 64})}));
  }
  const model::NetworkCost cost = ipuCostOf(graph);
  CHECK(cost.layers[2].cycles() == cost.layers[0].cycles());
  CHECK(cost.layers[3].cycles() > cost.layers[0].cycles());
  CHECK(cost.layers[4].cycles() == cost.layers[0].cycles());
}

TEST_CASE("A GELU by tanh is the cheaper one", "[machines]") {
  const auto compute = [](const char* approximate) {
    networks::Graph graph;
    graph.outputs = {
        graph.apply("Gelu", {graph.input("x", {4096, 4096})}, {{"approximate", approximate}})};
    return ipuCostOf(graph).phases().compute;
  };
  CHECK(5 * compute("tanh") < compute("none"));
}

TEST_CASE("A layer gets less memory if that makes the network fit", "[machines]") {
  const Target small = ipu2().with({{"tiles", 64}});
  networks::Graph graph;
  graph.outputs = {
      graph.apply("MatMul", {graph.input("x", {1024, 1024}), graph.weight({1024, 1024})})};
  const model::NetworkCost roomy = ipuCostOf(graph, small);
  REQUIRE(roomy.memory.fits());
  // A table that leaves room for three quarters of those temporaries.
  const std::uint64_t spare =
      roomy.memory.capacity - roomy.memory.total() + (roomy.memory.temporaries / 4);
  graph.outputs.push_back(
      graph.apply("Gather", {graph.weight({static_cast<std::int64_t>(spare / 128), 64}),
                             graph.input("i", {1}, networks::Element::Int64)}));
  const model::NetworkCost tight = ipuCostOf(graph, small);
  CHECK(tight.memory.fits());
  CHECK(contains(tight.layers[0].plan, "proportion is lowered"));
  CHECK(tight.layers[0].cycles() >= roomy.layers[0].cycles());
}

} // namespace
} // namespace vcost::testing
