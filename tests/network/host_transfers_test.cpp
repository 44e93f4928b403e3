#include "support/costing.hpp"
#include "support/shell.hpp"

namespace vcost::testing {
namespace {

/// It takes 3.2 MB and 1.6 MB of floats, and gives 1.6 MB.
networks::Graph twoInputsOneOutput() {
  networks::Graph graph;
  const std::string product =
      graph.apply("MatMul", {graph.input("x", {4000, 200}), graph.weight({200, 100})});
  graph.outputs = {graph.apply("Add", {graph.apply("MatMul", {product, graph.weight({100, 100})}),
                                       graph.input("y", {4000, 100})})};
  return graph;
}

Target npuWithoutHostLink() {
  return Target::fromJson(R"({"kind":"npu","clockHz":1e9,"memoryBytesPerSecond":1e11,
      "linkBytesPerSecond":1e9,"launchNanoseconds":500,"matrixFlopsPerSecond":{"f32":1e12}})");
}

TEST_CASE("Inputs come before all work and outputs leave after it", "[network]") {
  const networks::Graph graph = twoInputsOneOutput();
  const model::NetworkCost plain = costOf(graph, ipu2());
  const model::NetworkCost cost =
      costOf(graph, ipu2(), {.keepsLaunches = true, .hostTransfers = true});
  CHECK(plain.hostBytes == 0);
  CHECK(cost.hostBytes == 6'400'000);
  // At 32 GB/s, 1.6 MB take 50 us, which are 66,500 cycles at 1.33 GHz.
  CHECK(cost.cycles() == plain.cycles() + (4 * 66'500));
  CHECK(cost.layers.front().cycles() == plain.layers.front().cycles() + (3 * 66'500));

  const std::vector<model::Launch>& launches = cost.timeline.launches;
  CHECK(std::ranges::count(launches, "host", &model::Launch::stream) == 3);
  CHECK(launches[0].vertex == "roofline::HostCopy");
  CHECK(launches[1].start == 2 * 66'500);
  CHECK(launches[2].start == 3 * 66'500);
  CHECK(launches.back().stream == "host");
  CHECK(launches.back().start == cost.cycles() - 66'500);
}

TEST_CASE("Tensors cross the host's link in the type in which they are costed", "[network]") {
  CHECK(
      costOf(twoInputsOneOutput(), ipu2(), {.element = vcost::Element::F16, .hostTransfers = true})
          .hostBytes == 3'200'000);
}

TEST_CASE("Any machine with a link to the host copies once, however many its stages", "[network]") {
  const networks::Graph graph = twoInputsOneOutput();
  const Target npu = npuWithoutHostLink().with({{"hostBytesPerSecond", 1e9}});
  for (const std::uint64_t stages : {1U, 2U}) {
    const model::NetworkCost cost = costOf(graph, npu, {.stages = stages, .hostTransfers = true});
    // A byte a cycle, and three launches.
    CHECK(cost.cycles() == costOf(graph, npu, {.stages = stages}).cycles() + 6'400'000 + 1500);
    CHECK(cost.hostBytes == 6'400'000);
  }
}

TEST_CASE("A target with no link to the host refuses host transfers", "[network]") {
  const Error error = errorOf(
      [] { return costOf(twoInputsOneOutput(), npuWithoutHostLink(), {.hostTransfers = true}); });
  CHECK(error.code() == ErrorCode::BadTarget);
  CHECK(error.field() == "hostBytesPerSecond");
}

} // namespace
} // namespace vcost::testing
