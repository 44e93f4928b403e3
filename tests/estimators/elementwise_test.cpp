#include "support/testing.hpp"

namespace vcost::testing {
namespace {

std::uint64_t elementwiseCycles(std::string_view vertex, const Fields& fields,
                                const Target& target = ipu2()) {
  return builtins().estimate(vertex, fields, target).cycles;
}

TEST_CASE("The other edges of an element-wise vertex are optional, and checked if given",
          "[estimators]") {
  using Sizes = std::vector<std::uint64_t>;
  const Sizes rows{64, 7};
  CHECK(elementwiseCycles("BinaryOp2D<ADD,half>", {{"in1", rows}, {"in2", rows}, {"out", 2}}) ==
        elementwiseCycles("BinaryOp2D<ADD,half>", {{"in1", rows}}));
  CHECK(elementwiseCycles("BroadcastScalar2D<ADD,half>", {{"data", rows}, {"B", 2}}) ==
        elementwiseCycles("BroadcastScalar2D<ADD,half>", {{"data", rows}}));

  CHECK(errorOf("UnaryOp1D<SIN,half>", {{"in", 8}, {"out", 9}}).field() == "out");
  CHECK(errorOf("UnaryOp2D<SIN,half>", {{"in", rows}, {"out", 3}}).field() == "out");
  CHECK(errorOf("UnaryOp1DInPlace<RELU,half>", {{"inOut", 8}, {"n", 9}}).field() == "n");
  CHECK(errorOf("BinaryOp2DInPlace<ADD,int>", {{"in1Out", rows}, {"in2", Sizes{7, 64}}}).field() ==
        "in2");
  CHECK(errorOf("BroadcastScalar1D<ADD,half>", {{"data", 8}, {"B", 8}}).field() == "B");
  CHECK(errorOf("BroadcastScalar2D<ADD,half>", {{"data", rows}, {"B", 1}}).field() == "B");
}

TEST_CASE("A binary operation takes as long as its busiest worker", "[estimators]") {
  const std::uint64_t workers = GENERATE(1U, 4U, 6U, 7U);
  const Target target = ipu2().with({{"workerContexts", workers}});
  for (std::uint64_t elements = 0; elements != 100; ++elements) {
    // Worker 0 is dealt every `workers`-th element, and adds four halves in three cycles.
    std::uint64_t busiest = 26;
    for (std::uint64_t dealt = 0; dealt * workers < elements; dealt += 4) {
      busiest += 3;
    }
    CHECK(elementwiseCycles("BinaryOp1D<ADD,half>", {{"in1", elements}}, target) ==
          11 + workers * busiest);
  }
}

TEST_CASE("A dual-output comparison handles at least one element a pass", "[estimators]") {
  const Target narrow = ipu2().with({{"vectorWidth.float", 1}});
  CHECK(elementwiseCycles("BroadcastScalar1DRelationalOpDualOutput<EQUAL,unsigned,float>",
                          {{"data", 60}}, narrow) == 11 + 6 * (35 + 10 * 8));
}

} // namespace
} // namespace vcost::testing
