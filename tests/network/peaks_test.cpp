// No figure beats the data sheet. An H100 moves 3.35 TB/s, and has 132 SMs.

#include "support/graphs.hpp"
#include "support/random_graph.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace vcost::testing::peaks {
namespace {

using namespace model;
using enum Element;

constexpr double kBandwidth = 3.35e12;

double secondsOf(const std::function<TensorId(Graph&)>& build, const CostOptions& options = {},
                 const Target& target = Target::named("h100")) {
  Graph g;
  g.output(build(g));
  return costOf(g, builtins(), target, options).seconds();
}

Target npu() {
  return Target::fromJson(R"({"kind":"npu","clockHz":1e9,"memoryBytesPerSecond":1e11,
                              "matrixFlopsPerSecond":{"f16":1e13}})");
}

TEST_CASE("Weights are read at the width in which they are stored", "[network]") {
  const auto product = [](Element input, Element weights) {
    return [=](Graph& g) {
      return g.matmul(g.input({1, 8192}, input), g.weight({8192, 8192}, weights));
    };
  };
  CHECK(secondsOf(product(F8, Bf16)) > 2.0 * 8192 * 8192 / kBandwidth);
  CHECK(secondsOf(product(Bf16, F32)) > 4.0 * 8192 * 8192 / kBandwidth);
  CHECK(secondsOf(product(F32, F32), {}, npu()) >= 4.0 * 8192 * 8192 / 1e11);
}

TEST_CASE("Attention reads its bias, and reads shared keys once", "[network]") {
  CHECK(secondsOf([](Graph& g) {
          const TensorId x = g.input({8, 16, 2048, 32}, F16);
          return g.attention(x, x, x, {}, g.input({8, 16, 2048, 2048}, F32));
        }) > 4.0 * 8 * 16 * 2048 * 2048 / kBandwidth);
  const double ofOneCopy = 2.0 * 2 * 8 * 8192 * 128 / kBandwidth;
  CHECK(secondsOf([](Graph& g) {
          const TensorId keys = g.input({1, 8, 8192, 128}, F16);
          return g.attention(g.input({64, 8, 1, 128}, F16), keys, g.input({1, 8, 8192, 128}, F16));
        }) < 8 * ofOneCopy);
}

TEST_CASE("A window and a cache's type count on a machine without attention", "[network]") {
  const auto step = [](Element cache, std::uint64_t keys, std::uint64_t window) {
    return secondsOf(
        [=](Graph& g) {
          const TensorId all = g.state({1, 8, keys, 128}, cache);
          return g.attention(g.input({1, 8, 1, 128}, F16), all, all, {true, window});
        },
        {}, npu());
  };
  CHECK(step(F16, 8192, 128) == step(F16, 128, 0));
  CHECK(step(F8, 8192, 0) == Approx(step(F16, 8192, 0) / 2).epsilon(0.05));
}

TEST_CASE("Fused functions take the time of the special function units", "[network]") {
  const bool followsProduct = GENERATE(false, true);
  const double seconds = secondsOf(
      [=](Graph& g) {
        TensorId x = g.input({8192, followsProduct ? 64U : 8192U}, F16);
        x = followsProduct ? g.matmul(x, g.weight({64, 8192}, F16)) : x;
        for (int count = 0; count != 48; ++count) {
          x = g.map("tanh", {x});
        }
        return x;
      },
      {.runtime = "tensorrt"});
  // An SM has 16, which give at best two halves each.
  CHECK(seconds > 48.0 * 8192 * 8192 / (132 * 32 * Target::named("h100").clockHz()));
}

TEST_CASE("A runtime that would beat the bandwidth is held to it, with a warning", "[network]") {
  Runtime quick{.name = "quick"};
  quick.efficiency.other = 10;
  const Graph graph = graphOf({1 << 28}, [](Graph& g, TensorId x) { return g.map("relu", {x}); });
  const NetworkCost cost = costOf(graph, builtins(), Target::named("h100"), {.runtime = quick});
  CHECK(cost.seconds() == Approx(4.0 * (1 << 28) / kBandwidth).epsilon(0.01));
  REQUIRE(cost.warnings.size() == 1);
  CHECK_THAT(cost.warnings.front(), Catch::Contains("efficiency beats the target's peak"));
}

/// What a launch's own fields say that it must move and multiply.
std::pair<double, double> bytesAndFlopsOf(const Launch& launch) {
  const auto field = [&](std::string_view name, double fallback = 0) {
    const auto found = std::ranges::find(launch.fields, name, &Field::name);
    return found == launch.fields.end() ? fallback : static_cast<double>(found->view().size());
  };
  if (launch.vertex.find("::Matmul") == std::string::npos) {
    return {launch.stream == "compute" ? field("bytes") : 0, field("flops")};
  }
  const double weights = field("b", 1) * field("k") * field("n");
  return {(weights * field("weightBits", 16) / 8) + (field("b", 1) * field("m") * field("k")),
          2 * weights * field("m")};
}

TEST_CASE("No launch beats the peaks, whatever the target, estimator and runtime", "[network]") {
  Registry registry = builtins();
  registry.add(
      {.name = "npu::Matmul",
       .combinations = [] { return oneOf("f16"); },
       .estimator = [](const Vertex&, const Target&) -> Estimate { return {.cycles = 1}; }});
  std::size_t checked = 0;
  for (unsigned seed = 1; seed != 200; ++seed) {
    std::mt19937 random(seed);
    const auto upTo = [&](double most) {
      return std::pow(most, static_cast<double>(random() % 100) / 99);
    };
    const Target base = seed % 3 == 0 ? npu() : Target::named(seed % 3 == 1 ? "h100" : "t4");
    const Target target = base.with({{"memoryBytesPerSecond", std::round(1e8 * upTo(1e4))},
                                     {"matrixFlopsPerSecond.f16", std::round(1e8 * upTo(1e6))}});
    Runtime runtime = loadRuntime(seed % 2 == 0 ? "eager" : "tensorrt");
    runtime.host = {};
    runtime.efficiency = {upTo(10), 1, 1, upTo(10), 1, upTo(10), 1, upTo(10)};
    const NetworkCost cost = costOf(randomGraph(seed).graph, registry, target,
                                    {.runtime = runtime, .keepsLaunches = true});
    for (const Launch& launch : cost.timeline.launches) {
      INFO("seed " << seed << ": " << launch.vertex);
      const auto [bytes, flops] = bytesAndFlopsOf(launch);
      const double seconds = static_cast<double>(launch.cycles() + 1) / target.clockHz();
      REQUIRE(seconds >= bytes / target.number("memoryBytesPerSecond").value_or(0));
      REQUIRE(seconds >= flops / std::max(target.peakRate(F16), target.peakRate(Bool)));
      checked += bytes > 0 ? 1 : 0;
    }
  }
  CHECK(checked > 1000);
}

TEST_CASE("No efficiency makes a collective quicker than a ring", "[network]") {
  Graph g({{"t", 8}});
  g.output(g.collective("all-reduce", g.input({1U << 28U}, F16), "t"));
  Runtime quick{.name = "quick"};
  quick.efficiency.collective = 10;
  CHECK(costOf(g, builtins(), Target::named("a100"), {.runtime = quick}).seconds() ==
        Approx(2 * (7.0 / 8) * (1U << 29U) / 300e9).epsilon(0.01));
}

TEST_CASE("The last axis of a mesh lies within a host, and the first across them", "[network]") {
  const auto along = [](const char* axis) {
    Graph g({{"outer", 8}, {"inner", 8}});
    g.output(g.collective("all-reduce", g.input({1U << 28U}, F16), axis));
    return costOf(g, builtins(), Target::named("h100")).seconds();
  };
  CHECK(along("outer") > (1U << 29U) / 50e9);
  CHECK(along("inner") < (1U << 29U) / 150e9);
  CHECK(errorOf([] { Graph({{"t", 2}, {"t", 4}}); }).field() == "t");
}

} // namespace
} // namespace vcost::testing::peaks
