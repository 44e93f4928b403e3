#include "support/graphs.hpp"
#include "support/shell.hpp"

namespace vcost::testing::on_chip {
namespace {

using namespace model;

constexpr std::uint64_t kMatrix = 2ULL * 1024 * 1024;

/// Four layers of [rows,1024] by [1024,1024], on the systolic array.
NetworkCost costWith(double onChip, std::uint64_t rows, const CostOptions& options = {}) {
  Graph g;
  TensorId x = g.input({rows, 1024}, Element::F16);
  for (int layer = 0; layer != 4; ++layer) {
    x = g.matmul(x, g.weight({1024, 1024}, Element::F16));
  }
  g.output(x);
  const Target target =
      builtins().target("systolic").with({{"onChipBytes", onChip}, {"memoryBytesPerSecond", 1e9}});
  return costOf(g, builtins(), target, options);
}

TEST_CASE("What fits on the chip is not moved", "[network]") {
  const std::uint64_t rows = 2ULL * 8 * 1024;
  CHECK(costWith(0, 8).trafficBytes == 4 * (kMatrix + 2 * rows));
  // The input and the output always cross.
  CHECK(costWith(1e6, 8).trafficBytes == (4 * kMatrix) + (2 * rows));
  CHECK(costWith(1e7, 8).trafficBytes == 2 * rows);
  CHECK(costWith(1e7, 8).residentBytes == (4 * kMatrix) + (6 * rows));
  CHECK(costWith(1e7, 8).seconds() < costWith(0, 8).seconds() / 10);
}

TEST_CASE("More memory on the chip never adds traffic or time", "[network]") {
  const std::uint64_t rows = GENERATE(8U, 512U, 4096U);
  NetworkCost smaller = costWith(0, rows);
  for (std::uint64_t bytes = 1U << 16U; bytes < 1U << 26U; bytes += bytes / 4) {
    NetworkCost larger = costWith(static_cast<double>(bytes), rows);
    CHECK(larger.trafficBytes <= smaller.trafficBytes);
    CHECK(larger.seconds() <= smaller.seconds());
    CHECK(larger.seconds() >= static_cast<double>(larger.trafficBytes) / 1e9);
    smaller = std::move(larger);
  }
}

TEST_CASE("Weights come in while an earlier kernel computes", "[network]") {
  const auto cost = [](bool overlaps) {
    Graph g;
    const TensorId x = g.input({2048, 2048}, Element::F16);
    g.output(g.matmul(x, x));
    g.output(g.matmul(g.input({1, 4096}, Element::F16), g.weight({4096, 4096}, Element::F16)));
    const Target target =
        builtins().target("systolic").with({{"onChipBytes", 16e6}, {"memoryBytesPerSecond", 8e9}});
    return costOf(g, builtins(), target,
                  {.runtime = Runtime{.name = "own", .overlapsTransfers = overlaps}});
  };
  // Of 33.6 MB of weights, the 16 that fit are there already, which spares 2 ms.
  CHECK(cost(false).seconds() - cost(true).seconds() == Approx(2e-3).epsilon(0.01));
  CHECK(cost(true).trafficBytes == cost(false).trafficBytes);
}

/// It declares no fields, and reads only m, n and k, or else `b` too. It starts in 1,000 cycles,
/// and reaches half of 100 bytes a cycle and all of 100,000 flops.
NetworkCost costOnOwnChip(const Graph& graph, double onChip = 0, bool statesParts = true,
                          bool readsBatch = false) {
  const auto matmul = [=](const Vertex& v, const Target&) -> Estimate {
    const Count b = readsBatch && v.has("b") ? v.number("b") : 1;
    const Count m = v.number("m");
    const Count n = v.number("n");
    const Count k = v.number("k");
    const Count compute = b * 2 * m * n * k / 100'000;
    const Count memory = b * 2 * (m * k + k * n + m * n) / 50;
    if (statesParts && v.parts() != nullptr) {
      *v.parts() = {1000, minusOrZero(memory, compute)};
    }
    return {.cycles = 1000 + max(compute, memory)};
  };
  Registry registry;
  registry.add(
      {.name = "npu::Matmul", .combinations = [] { return oneOf("f16"); }, .estimator = matmul});
  const Target chip = Target::fromJson(R"({"kind": "npu", "clockHz": 1e9,
      "memoryBytesPerSecond": 1e11, "matrixFlopsPerSecond": {"f16": 1e14}})");
  return costOf(graph, registry, chip.with({{"onChipBytes", onChip}}));
}

Graph products(std::uint64_t rows, int count, Element weights = Element::F16) {
  Graph g;
  for (int each = 0; each != count; ++each) {
    g.output(g.matmul(g.input({rows, 5000}, Element::F16), g.weight({5000, 5000}, weights)));
  }
  return g;
}

TEST_CASE("Weights come in only while the memory is idle, at the rate it reaches", "[network]") {
  // Kernels that wait for memory leave it idle only as they start: the first three launches.
  const Graph waiting = products(1, 4);
  CHECK(costOnOwnChip(waiting).cycles() - costOnOwnChip(waiting, 4e7).cycles() ==
        Approx(3000).margin(10));
  // This one computes for 10 M cycles, and its 400 MB take 8 M: time for 100 MB of the next one's
  // 200.
  Graph g;
  g.output(g.matmul(g.input({10'000, 5000}, Element::F16), g.input({5000, 10'000}, Element::F16)));
  g.output(g.matmul(g.input({1, 5000}, Element::F16), g.weight({5000, 20'000}, Element::F16)));
  CHECK(costOnOwnChip(g).cycles() - costOnOwnChip(g, 1.5e8).cycles() ==
        Approx(2'001'000).epsilon(1e-4));
}

TEST_CASE("An estimator with no field for the weights' width follows their bytes", "[network]") {
  const auto cycles = [](std::uint64_t rows, Element weights) {
    return costOnOwnChip(products(rows, 1, weights)).cycles();
  };
  // The weights take 500,000 cycles for each byte, a row 400, and a row's arithmetic 500.
  CHECK(cycles(1, Element::S4) == Approx(1000 + 250'000 + 400).margin(10));
  CHECK(cycles(1000, Element::S4) == Approx(1000 + 250'000 + 400'000).margin(10));
  CHECK(cycles(4000, Element::S4) == Approx(1000 + 2'000'000).margin(10));
  const NetworkCost silent = costOnOwnChip(products(1, 1, Element::S4), 0, false);
  CHECK(contains(silent.warnings.at(0), "takes no 'weightBits'"));
}

TEST_CASE("An estimator that declares no fields is trusted with those that it reads", "[network]") {
  Graph g;
  g.output(g.matmul(g.input({8, 500, 500}, Element::F16), g.input({8, 500, 500}, Element::F16)));
  const bool readsBatch = GENERATE(false, true);
  CHECK(costOnOwnChip(g, 0, true, readsBatch).cycles() == 1000 + (8 * 30'000));
  // With its weights on the chip, only the row and the result cross.
  CHECK(costOnOwnChip(products(1, 1), 1e8).cycles() == Approx(1000 + 500).margin(10));
}

} // namespace
} // namespace vcost::testing::on_chip
