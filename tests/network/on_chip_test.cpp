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

} // namespace
} // namespace vcost::testing::on_chip
