#include "support/costing.hpp"
#include "support/shell.hpp"

namespace vcost::testing {
namespace {

const Target& npu() {
  static const Target target = Target::fromJson(
      R"({"kind":"npu","clockHz":1e9,"memoryBytesPerSecond":1e11,"linkBytesPerSecond":1e9,
          "matrixFlopsPerSecond":{"f16":1e12},"launchNanoseconds":50})");
  return target;
}

networks::Graph squareProduct(std::int64_t size) {
  networks::Graph graph;
  graph.outputs = {
      graph.apply("MatMul", {graph.input("x", {size, size}), graph.weight({size, size})})};
  return graph;
}

TEST_CASE("A kind without vertices is priced by its roofline, and says so once", "[machines]") {
  networks::Graph graph = squareProduct(1000);
  graph.outputs.push_back(
      graph.apply("MatMul", {graph.input("row", {1, 1000}), graph.weight({1000, 1000})}));
  const model::NetworkCost cost = costOf(graph, npu(), {.element = vcost::Element::F16});
  // 2 GFLOP at 1,000 a cycle; then 2,004,000 bytes at 100 a cycle.
  CHECK(cost.layers[0].cycles() == 50 + 2'000'000);
  CHECK(cost.layers[1].cycles() == 50 + 20'040);
  CHECK(cost.fidelity() == Fidelity::Rough);
  CHECK(cost.warnings.size() == 1);
  CHECK(warningsWith(cost, "npu::Matmul") == 1);
}

TEST_CASE("A stand-in names the key that it lacks", "[machines]") {
  const Target bare = Target::fromJson(R"({"kind":"npu","clockHz":1e9})");
  const model::NetworkCost cost = costOf(squareProduct(8), bare);
  CHECK(cost.layers[0].status == model::Layer::Status::Unmodelled);
  CHECK(contains(cost.layers[0].plan, "memoryBytesPerSecond"));
}

TEST_CASE("A kind's matmul is given only its own fields, and prices convolutions too",
          "[machines]") {
  Registry registry;
  registry.add({.name = "npu::Matmul",
                .parameters = {"type"},
                .combinations = [] { return oneOf("f16"); },
                .fields = FieldSpecs{field::number("m", "Rows"), field::number("n", "Columns"),
                                     field::number("k", "Depth")},
                .runsOn = RunsOn::Device,
                .estimator = [](const Vertex& v, const Target&) -> Estimate {
                  return {.cycles = 100 + v.number("m") * v.number("n") * v.number("k")};
                }});
  networks::Graph graph = squareProduct(10);
  graph.outputs.push_back(graph.apply(
      "Conv", {graph.input("image", {1, 4, 8, 8}), graph.weight({6, 2, 3, 3})}, {{"group", 2}}));
  const model::NetworkCost cost =
      model::costOf(networkOf(graph), registry, npu(), {.element = vcost::Element::F16});
  CHECK(cost.layers[0].cycles() == 100 + 1000);
  CHECK(cost.layers[1].cycles() == (2 * (100 + (36 * 3 * 18))) - 50); // One launch.
  CHECK(warningsWith(cost, "the equivalent matmul") == 1);
}

TEST_CASE("An estimator that beats the peak is held to it, with a warning", "[machines]") {
  Registry registry;
  registry.add(
      {.name = "npu::Attention",
       .combinations = [] { return oneOf("f16"); },
       .estimator = [](const Vertex&, const Target&) -> Estimate { return {.cycles = 9}; }});
  networks::Graph graph;
  const std::string x = graph.input("x", {2, 64, 64});
  graph.outputs = {
      graph.apply("MatMul", {graph.apply("Softmax", {graph.apply("MatMul", {x, x})}), x})};
  const model::NetworkCost cost =
      model::costOf(networkOf(graph), registry, npu(), {.element = vcost::Element::F16});
  CHECK(cost.cycles() == 2098); // 2 x 2 x 2 x 64^3 flops, at 1,000 a cycle.
  CHECK(cost.shareOfPeak() == Approx(1).epsilon(0.01));
  CHECK(warningsWith(cost, "beats the target's peak rates") == 1);
}

TEST_CASE("On several devices too, the share of peak counts only products", "[machines]") {
  networks::Graph graph = squareProduct(1000);
  graph.outputs = {graph.apply("Relu", graph.outputs)};
  const model::NetworkCost cost =
      costOf(graph, npu(), {.element = vcost::Element::F16, .devices = 2});
  CHECK(cost.elementwiseFlops == 1000 * 500);
  CHECK(cost.shareOfPeak() == Approx(1e9 / 1e12 / cost.seconds()));
}

TEST_CASE("The peak in f32 is the FPUs' if the matrix units are slower", "[machines]") {
  const Target card = Target::named("mi350").with({{"matrixFlopsPerSecond.f32", 1e12}});
  const model::NetworkCost cost = costOf(squareProduct(4096), card);
  CHECK(cost.peakFlopsPerSecond == Approx(2 * 256 * 128 * 2.2e9));
  CHECK(warningsWith(cost, "faster than the peak") == 0);
  const Outcome alone = shell("vcost estimate 'gpu::Matmul<f32>' m=4096 n=4096 k=4096 "
                              "--target mi350 --set matrixFlopsPerSecond.f32=1e12 --explain");
  CHECK(contains(alone.out, "of the FPUs' 65536 f32"));
}

TEST_CASE("An override of xla::Dot still prices a GPU's matmuls, with its doubts", "[machines]") {
  const Family dot{
      .name = "xla::Dot",
      .combinations = [] { return oneOf("f16") * oneOf("f16") * oneOf("f16"); },
      .fidelity = Fidelity::Placeholder,
      .estimator = [](const Vertex&, const Target&) -> Estimate { return {.cycles = 1'000'000}; }};
  const TemporaryFolder folder;
  Registry registry = builtins();
  registry.addOverride(dot);
  const model::NetworkCost cost =
      model::costOf(networkOf(squareProduct(64)), registry, Target::named("h100"),
                    {.element = vcost::Element::F16, .runtime = folder.file("plain.json", "{}")});
  CHECK(cost.cycles() == 1'000'000);
  CHECK(cost.fidelity() == Fidelity::Placeholder);
  CHECK(warningsWith(cost, "placeholder") == 1);
}

TEST_CASE("A runtime file changes a built-in one", "[machines]") {
  const TemporaryFolder folder;
  const auto cost = [&](std::string_view runtime) {
    return gpuCostOf(squareProduct(2048), {.runtime = folder.file("runtime.json", runtime)});
  };
  const model::NetworkCost plain = cost(R"({"version": 1})");
  CHECK(kernelsOf(plain).front() == "gpu::Matmul<f32>");
  CHECK(kernelsOf(cost(R"({"base": "tensorrt"})")).front() == "gpu::Matmul<tf32>");
  CHECK(cost(R"({"efficiency": {"matmul": 0.5}})").phases().compute == 2 * plain.phases().compute);
  CHECK(cost(R"({"efficiency": {"matmul": 10}})").shareOfPeak() <= 1);
  CHECK(cost(R"({"hostMicroseconds": {"kernel": 5000}})").seconds() == Approx(0.005));

  const auto [text, cause] = GENERATE(table<std::string, std::string>({
      {R"({"version": 2})", "version"},
      {R"({"fuses": {"chain": true}})", "chains"},
      {R"({"efficiency": {"matmul": 0}})", "matmul"},
      {R"({"base": "tensort"})", "tensorrt"},
  }));
  const Error error = errorOf([&] { static_cast<void>(cost(text)); });
  CHECK(mentions(error, cause));
  CHECK(mentions(error, "runtime.json"));
}

} // namespace
} // namespace vcost::testing
