#include "support/costing.hpp"
#include "support/shell.hpp"

namespace vcost::testing {
namespace {

constexpr std::int64_t kWidth = 4096;

/// A product with weights that are stored as bytes, transposed.
networks::Graph byteLayer(std::int64_t rows, bool quantisesInput) {
  using networks::Element;
  networks::Graph graph;
  std::string x = graph.input("x", {rows, kWidth});
  if (quantisesInput) {
    const std::string scale = graph.real(0.1F);
    x = graph.apply(
        "DequantizeLinear",
        {graph.apply("QuantizeLinear", {x, scale, graph.integer(0, Element::Int8)}), scale});
  }
  const std::string weights = graph.apply(
      "DequantizeLinear", {graph.weight({kWidth, kWidth}, Element::Int8), graph.weight({kWidth})});
  graph.outputs = {graph.apply("MatMul", {x, graph.apply("Transpose", {weights})})};
  return graph;
}

networks::Graph floatLayer(std::int64_t rows) {
  networks::Graph graph;
  graph.outputs = {
      graph.apply("MatMul", {graph.input("x", {rows, kWidth}), graph.weight({kWidth, kWidth})})};
  return graph;
}

TEST_CASE("Quantised operands multiply as they are stored", "[passes]") {
  const model::NetworkCost cost =
      gpuCostOf(byteLayer(8192, true), {.element = vcost::Element::F16});
  CHECK(kernelsOf(cost).back() == "gpu::Matmul<s8>");
  CHECK(cost.seconds() < gpuCostOf(floatLayer(8192), {.element = vcost::Element::F16}).seconds());
  CHECK(cost.shareOfPeak() < 1);
}

TEST_CASE("Narrow weights count once, and are read narrow", "[passes]") {
  const model::NetworkCost cost = gpuCostOf(byteLayer(1, false), {.element = vcost::Element::F16});
  CHECK(cost.memory.weights == (kWidth * kWidth) + (kWidth * 2));
  CHECK(contains(cost.layers.back().plan, "gpu::Matmul<f16>"));
  CHECK(contains(cost.layers.back().plan, "weightBits=8"));
  CHECK(cost.seconds() < gpuCostOf(floatLayer(1), {.element = vcost::Element::F16}).seconds());
}

TEST_CASE("A narrow type is that of the products and their weights", "[passes]") {
  const model::NetworkCost cost = gpuCostOf(floatLayer(8192), {.element = vcost::Element::F8});
  CHECK(kernelsOf(cost) == std::vector<std::string>{"gpu::Matmul<f8>"});
  CHECK(cost.memory.weights == kWidth * kWidth);
  CHECK(cost.memory.activations == 2 * 8192 * kWidth * 2);
}

TEST_CASE("A type that a machine lacks has a stand-in, which is named", "[passes]") {
  const Target target = Target::named(GENERATE("a100", "bow"));
  const networks::Graph graph = floatLayer(256);
  const model::NetworkCost cost = costOf(graph, target, {.element = vcost::Element::F8});
  CHECK(warningsWith(cost, "does not multiply f8, so f16 stands in") == 1);
  CHECK(cost.peakFlopsPerSecond ==
        costOf(graph, target, {.element = vcost::Element::F16}).peakFlopsPerSecond);
  CHECK(cost.shareOfPeak() < 1);
}

TEST_CASE("Narrow weights are read narrow on the left of a product too", "[passes]") {
  const auto secondsWith = [](bool onTheLeft) {
    model::Graph g;
    const model::TensorId weights = g.apply(
        "dequantise", {g.weight({kWidth, kWidth}, Element::S8), g.weight({1}, Element::F16)},
        {{"to", "f16"}});
    g.output(onTheLeft ? g.matmul(weights, g.input({kWidth, 8}, Element::F16))
                       : g.matmul(g.input({8, kWidth}, Element::F16), weights));
    return costOf(g, builtins(), Target::named("h100")).seconds();
  };
  CHECK(secondsWith(true) == secondsWith(false));
}

} // namespace
} // namespace vcost::testing
