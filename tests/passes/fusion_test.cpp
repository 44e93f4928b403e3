#include "support/costing.hpp"
#include "support/shell.hpp"

#include <fmt/core.h>

#include <numbers>

namespace vcost::testing {
namespace {

using Kernels = std::vector<std::string>;

networks::Graph residualLayer() {
  networks::Graph graph;
  const std::string x = graph.input("x", {512, 256});
  const std::string product = graph.apply("MatMul", {x, graph.weight({256, 256})}, {}, "product");
  const std::string biased = graph.apply("Add", {product, graph.weight({256})});
  graph.outputs = {graph.apply("Add", {graph.apply("Relu", {biased}), x})};
  return graph;
}

TEST_CASE("The runtime decides what joins a product", "[passes]") {
  const model::NetworkCost fused =
      gpuCostOf(residualLayer(), {.element = vcost::Element::F16, .runtime = "tensorrt"});
  CHECK(kernelsOf(fused) == Kernels{"gpu::Matmul<f16>"});
  CHECK(contains(fused.layers[0].plan, fmt::format("extraBytes={}", 512 * 256 * 2)));
  REQUIRE(fused.layers.size() == 4);
  CHECK(fused.layers[3].status == model::Layer::Status::Free);
  CHECK(fused.layers[3].plan == "merged into 'product'");

  CHECK(kernelsOf(gpuCostOf(residualLayer(), {.element = vcost::Element::F16})) ==
        Kernels{"gpu::Matmul<f16>", "gpu::Map<add,f16>"});
  CHECK(
      kernelsOf(gpuCostOf(residualLayer(), {.element = vcost::Element::F16, .runtime = "eager"})) ==
      Kernels{"gpu::Matmul<f16>", "gpu::Map<relu,f16>", "gpu::Map<add,f16>"});
}

TEST_CASE("A chain of element-wise work reads and writes once", "[passes]") {
  networks::Graph graph;
  std::string x = graph.input("x", {1024, 1024});
  for (const char* op : {"Neg", "Abs", "Tanh", "Relu"}) {
    x = graph.apply(op, {x});
  }
  graph.outputs = {x};
  const model::NetworkCost cost = gpuCostOf(graph);
  CHECK(kernelsOf(cost) == Kernels{"gpu::Map<tanh,f32>"});
  CHECK(contains(cost.layers.front().plan, fmt::format("bytes={}", 2 * 4 * 1024 * 1024)));
}

TEST_CASE("What applies a long reduction is another kernel", "[passes]") {
  const auto kernelsAlong = [](const model::Axes& axes) {
    model::Graph g;
    const model::TensorId x = g.map("relu", {g.input({1024, 1024}, vcost::Element::F16)});
    g.output(g.map("divide", {x, g.reduce("max", x, axes)}));
    return kernelsOf(costOf(g, builtins(), Target::named("h100"))).size();
  };
  CHECK(kernelsAlong({1}) == 1);
  CHECK(kernelsAlong({0, 1}) == 2);
}

TEST_CASE("A function that is spelled out costs what its operator does", "[passes]") {
  networks::Graph spelled;
  networks::Graph whole;
  const std::string x = spelled.input("x", {4096, 768});
  whole.input("x", {4096, 768});
  const auto mean = [&](const std::string& of) {
    return spelled.apply("ReduceMean", {of, spelled.integers({-1})});
  };

  if (GENERATE(true, false)) {
    const std::string centred = spelled.apply("Sub", {x, mean(x)});
    const std::string variance = mean(spelled.apply("Pow", {centred, spelled.real(2)}));
    const std::string spread =
        spelled.apply("Sqrt", {spelled.apply("Add", {variance, spelled.real(1e-5F)})});
    const std::string scaled =
        spelled.apply("Mul", {spelled.apply("Div", {centred, spread}), spelled.weight({768})});
    spelled.outputs = {spelled.apply("Add", {scaled, spelled.weight({768})})};
    whole.outputs = {
        whole.apply("LayerNormalization", {"x", whole.weight({768}), whole.weight({768})})};
  } else {
    const std::string erf = spelled.apply(
        "Erf", {spelled.apply("Div", {x, spelled.real(std::numbers::sqrt2_v<float>)})});
    const std::string gated =
        spelled.apply("Mul", {x, spelled.apply("Add", {erf, spelled.real(1)})});
    spelled.outputs = {spelled.apply("Mul", {gated, spelled.real(0.5F)})};
    whole.outputs = {whole.apply("Gelu", {"x"})};
  }
  const Target target = Target::named(GENERATE("h100", "bow"));
  const model::CostOptions eager{.element = vcost::Element::F16, .runtime = "eager"};
  CHECK(costOf(spelled, target, eager).seconds() ==
        Approx(costOf(whole, target, eager).seconds()).epsilon(0.001));
}

TEST_CASE("A depthwise convolution pays for the bytes of what is fused into it", "[passes]") {
  const auto seconds = [](bool addsResidual) {
    networks::Graph graph;
    const std::string x = graph.input("x", {64, 256, 56, 56});
    const std::string y = graph.apply("Conv", {x, graph.weight({256, 1, 3, 3})},
                                      {{"group", 256}, {"pads", networks::Integers{1, 1, 1, 1}}});
    graph.outputs = {addsResidual ? graph.apply("Add", {y, graph.input("z", {64, 256, 56, 56})})
                                  : y};
    return gpuCostOf(graph, {.element = vcost::Element::F16}).seconds();
  };
  constexpr double kTensorAtFullRate = 64.0 * 256 * 56 * 56 * 2 / 3.36e12;
  CHECK(seconds(false) > 2 * kTensorAtFullRate);
  CHECK(seconds(true) > 3 * kTensorAtFullRate);
  CHECK(seconds(true) > seconds(false));
}

} // namespace
} // namespace vcost::testing
