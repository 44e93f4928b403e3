#include "support/testing.hpp"

#include <algorithm>

namespace vcost::testing {
namespace {

using EdgeSizes = std::vector<std::uint64_t>;

TEST_CASE("A shared scalar multiply waits for its slowest worker", "[estimators]") {
  const std::uint64_t workers = GENERATE(1U, 4U, 6U, 8U);
  const std::uint64_t width = GENERATE(4U, 8U);
  const Target target = ipu2().with({{"workerContexts", workers}, {"dataPathWidth", 16 * width}});
  const VertexType shared = builtins().resolve("ScalarMultiply1D<half,float>");
  const VertexType alone = builtins().resolve("ScalarMultiply2D<half,float>");
  const auto loopCycles = [&](std::uint64_t size) {
    return alone.estimate({{"in1", EdgeSizes{size}}}, target).cycles -
           alone.estimate({{"in1", EdgeSizes{0}}}, target).cycles;
  };
  const std::uint64_t idle = shared.estimate({{"in1", 0}}, target).cycles;
  EdgeSizes dealt(workers);
  for (std::uint64_t size = 1; size != 3 * workers * width; ++size) {
    ++dealt[(size - 1) / width % workers];
    std::uint64_t slowest = 0;
    for (const std::uint64_t share : dealt) {
      slowest = std::max(slowest, loopCycles(share));
    }
    INFO(size);
    CHECK(shared.estimate({{"in1", size}}, target).cycles == idle + workers * slowest);
  }
}

TEST_CASE("A work list holds exactly the rows that it announces", "[estimators]") {
  const EdgeSizes workList =
      GENERATE(EdgeSizes{}, EdgeSizes{0}, EdgeSizes{0, 8}, EdgeSizes{1, 8, 4},
               EdgeSizes{0, 8, 4, 8, 4}, EdgeSizes{~std::uint64_t{0}});
  CHECK(errorOf("BroadcastVectorInner2D<ADD,half>", {{"workList", workList}}).field() ==
        "workList");
}

TEST_CASE("The edges of a vector broadcast must agree with its counts", "[estimators]") {
  const auto check = [](const char* vertex, const Fields& counts, const Field& right,
                        const Field& wrong) {
    INFO(vertex << ' ' << right.name());
    Fields fields = counts;
    fields.push_back(right);
    CHECK(builtins().estimate(vertex, fields, ipu2()).cycles ==
          builtins().estimate(vertex, counts, ipu2()).cycles);
    fields.back() = wrong;
    CHECK(errorOf(vertex, fields).field() == wrong.name());
  };
  const Fields slices{{"bSliceLen", 8}, {"bSlicesM1", 1}, {"bBroadcastFactor", 3}};
  check("BroadcastVectorInner1D<ADD,half>", slices, {"B", 16}, {"B", 8});
  check("BroadcastVectorInner1D<ADD,half>", slices, {"data", 48}, {"out", 47});

  const Fields rows{{"workList", EdgeSizes{1, 8, 4, 3, 2}}};
  check("BroadcastVectorInner2D<ADD,half>", rows, {"B", EdgeSizes{8, 3}}, {"B", EdgeSizes{8}});
  check("BroadcastVectorInner2D<ADD,half>", rows, {"out", 2}, {"out", 3});
  check("BroadcastVectorInner2D<ADD,half>", rows, {"data", EdgeSizes{32, 6}},
        {"data", EdgeSizes{32, 3}});

  const Fields matrix{{"rows", 5}, {"columns", 8}};
  check("BroadcastVectorOuterByRow1D<ADD,half,false>", matrix, {"data", 40}, {"data", 41});
  check("BroadcastVectorOuterByRow1D<ADD,half,false>", matrix, {"out", 40}, {"B", 0});
}

TEST_CASE("The operands of a scaled sum have one shape", "[estimators]") {
  CHECK(errorOf("ScaledAddSupervisor<half,half,half,true>", {{"A", 8}, {"B", 9}}).field() == "B");
  CHECK(errorOf("aXPlusbY2D<half,float,true>", {{"A", EdgeSizes{8, 4}}, {"B", EdgeSizes{8, 5}}})
            .field() == "B");
}

} // namespace
} // namespace vcost::testing
