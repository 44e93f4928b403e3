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
  CHECK(outer.phases().sync / exchange == 3); // From 1,472 tiles to 92, to 5, and to one.
}

TEST_CASE("The last stage of a reduction gives a tile four vectors of results", "[machines]") {
  // Each of 8 tiles holds a row of 128 bytes. Another gets 16 halves of each, at 4 bytes a cycle.
  CHECK(sumOver(0, {8, 64}).phases().exchange == 8 * 16 * 2 / 4);
  // Up to 64 rows are joined at once, and then a second exchange is needed.
  CHECK(sumOver(0, {64, 64}).phases().exchange == 64 * 16 * 2 / 4);
  CHECK(sumOver(0, {64, 64}).phases().sync / 560 == 1);
  CHECK(sumOver(0, {65, 64}).phases().sync / 560 == 2);
}

TEST_CASE("A tile reduces an outer and an inner axis one after the other", "[machines]") {
  networks::Graph graph;
  graph.outputs = {
      graph.apply("ReduceSum", {graph.input("x", {1472, 4, 8, 4}), graph.integers({1, 3})})};
  const model::NetworkCost cost = ipuCostOf(graph);
  CHECK(cost.phases().exchange == 0);
  CHECK(cost.phases().sync == 2 * ipu2().ipu().launchCycles);
  CHECK(contains(cost.layers[0].plan, "ReduceAdd,half,float,false,STRIDED_REDUCE"));
  CHECK(contains(cost.layers[0].plan, "ContinuousReduce<popops::ReduceAdd,float,float"));
}

TEST_CASE("A softmax works on rows where they lie", "[machines]") {
  networks::Graph graph;
  const std::string x = graph.input("x", {11776, 64});
  graph.outputs = {graph.apply("Softmax", {x}),
                   graph.apply("Softmax", {graph.apply("MatMul", {x, graph.weight({64, 64})})})};
  const model::NetworkCost cost = ipuCostOf(graph);
  CHECK(cost.layers[0].phases.exchange == 0);
  // After a product a tile has 32 runs of 16 channels. It joins 4 partials for each of 16 maxima
  // in half and of 8 sums in float, and twice gets a half back for each run.
  CHECK(cost.layers[2].phases.exchange == (16 * 4 * 2 + 8 * 4 * 4 + 2 * 32 * 2) / 4);
  CHECK(cost.layers[2].phases.rearrangement == 0);
}

TEST_CASE("Attention pays for a mask of each query, and for keys in a part of a group",
          "[machines]") {
  const auto phases = [](std::int64_t keys, std::int64_t maskRows) {
    networks::Graph graph;
    const std::string scores = graph.apply(
        "MatMul", {graph.input("q", {8, 23, 64, 64}), graph.input("k", {8, 23, 64, keys})});
    const std::string masked = graph.apply("Add", {scores, graph.input("m", {maskRows, keys})});
    graph.outputs = {graph.apply(
        "MatMul", {graph.apply("Softmax", {masked}), graph.input("v", {8, 23, keys, 64})})};
    return ipuCostOf(graph).phases();
  };
  // A tile has 8 rows of 64 scores, and fetches 8 rows of the mask in place of one.
  CHECK(phases(64, 64).exchange - phases(64, 1).exchange == 7 * 64 * 2 / 4);
  CHECK(phases(63, 1).rearrangement > phases(64, 1).rearrangement);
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
  const std::string rows =
      graph.apply("Gather", {first, graph.input("i", {64}, networks::Element::Int64)});
  for (const std::string& operand : {first, rows, rows}) {
    graph.outputs.push_back(graph.apply("MatMul", {operand, graph.weight({64, 64})}));
  }
  const model::NetworkCost cost = ipuCostOf(graph);
  CHECK(cost.layers[2].cycles() == cost.layers[0].cycles());
  CHECK(cost.layers[3].cycles() > cost.layers[0].cycles());
  CHECK(cost.layers[4].cycles() == cost.layers[0].cycles());
}

TEST_CASE("Products of one shape share their code, and copy their tensors for it", "[machines]") {
  const auto firstOf = [](int products) {
    networks::Graph graph;
    for (int index = 0; index != products; ++index) {
      graph.outputs.push_back(
          graph.apply("MatMul", {graph.input("x" + std::to_string(index), {1472, 64}),
                                 graph.weight({64, 1472})}));
    }
    return ipuCostOf(graph).layers[0].phases;
  };
  // A tile has 64 halves of each operand and 1,472 of the result, and copies 8 bytes a cycle.
  CHECK(firstOf(2).rearrangement - firstOf(1).rearrangement == (64 + 64 + 1472) * 2 / 8);
  CHECK(firstOf(2).sync - firstOf(1).sync == 2 * ipu2().ipu().launchCycles);
}

TEST_CASE("Attention in fp8 makes quarters of its operands", "[machines]") {
  networks::Graph graph;
  const networks::Names x{graph.input("q", {2, 4, 64, 64}), graph.input("k", {2, 4, 64, 64})};
  const std::string weights = graph.apply("Softmax", {graph.apply("MatMul", x)});
  graph.outputs = {graph.apply("MatMul", {weights, graph.input("v", {2, 4, 64, 64})})};
  const model::NetworkCost cost =
      costOf(graph, Target::named("ipu21"), {.element = vcost::Element::F8, .keepsLaunches = true});
  CHECK(std::ranges::count(cost.timeline.launches, "popops::Cast1D<half,quarter>",
                           &model::Launch::vertex) == 2);
}

TEST_CASE("A GELU in half is done by tanh, and one in float as it is written", "[machines]") {
  const auto plan = [](const char* approximate, vcost::Element element) {
    networks::Graph graph;
    graph.outputs = {
        graph.apply("Gelu", {graph.input("x", {4096, 4096})}, {{"approximate", approximate}})};
    return costOf(graph, ipu2(), {.element = element}).layers[0].plan;
  };
  CHECK(contains(plan("none", vcost::Element::F16), "NonLinearity1DInPlace<half,GELU>"));
  CHECK(contains(plan("tanh", vcost::Element::F32), "NonLinearity1DInPlace<float,GELU>"));
  CHECK(contains(plan("none", vcost::Element::F32), "UnaryOp1D<GELU_ERF,float>"));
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
