#include "support/testing.hpp"

namespace vcost::testing {
namespace {

std::uint64_t slicingCycles(std::string_view vertex, const Fields& fields,
                            const Target& target = ipu2()) {
  return builtins().estimate(vertex, fields, target).cycles;
}

TEST_CASE("Slices follow the target's workers and data path", "[estimators]") {
  const Target wide = ipu2().with({{"workerContexts", 8}, {"dataPathWidth", 128}});
  // 1024 bytes are 16 vectors of 8 for each worker.
  CHECK(slicingCycles("DynamicSlice1D<char>", {{"regionSize", 1024}, {"numSubElements", 3}},
                      wide) == 25 + 8 * (76 + 3 * (72 + 2 * 16)));
  // 64 halves are 16 vectors of 4.
  CHECK(slicingCycles("MultiSlice<half>", {{"regionSize", 64}, {"offsets", 5}}, wide) ==
        8 * (30 + 5 * (19 + 2 * 16)));
}

TEST_CASE("The rows of a dynamic slice form whole regions of one size", "[estimators]") {
  const auto errorFor = [](const Value& rows, std::uint64_t baseElements) {
    return errorOf("DynamicSlice2D<float>", {{"baseT", rows},
                                             {"numBaseElements", baseElements},
                                             {"numSubElements", 1},
                                             {"numRegions", 2}});
  };
  CHECK(mentions(errorFor({8, 8, 4, 4, 4}, 2), "must be 4"));
  CHECK(errorFor({8, 8, 4, 5}, 2).field() == "baseT");
  CHECK(errorFor({8, 8}, 0).field() == "numBaseElements");
  CHECK(errorFor({8, 8}, 0x80000000).field() == "numBaseElements");
  CHECK(errorOf("DynamicSlice1D<float>", {{"regionSize", 8}, {"numSubElements", 2}, {"subT", 8}})
            .field() == "subT");
}

TEST_CASE("The search for offsets grows with their logarithm", "[estimators]") {
  const auto [offsets, steps] =
      GENERATE(table<std::uint64_t, std::uint64_t>({{0, 0}, {1, 0}, {2, 1}, {8, 3}, {9, 4}}));
  CHECK(slicingCycles("MultiUpdate<int>",
                      {{"regionSize", 2}, {"offsets", offsets}, {"splitSingleRegion", true}}) ==
        6 * (29 + 29 + 20 * steps + 21 * offsets));
}

TEST_CASE("Only sub-word writes can update part of a store", "[estimators]") {
  const Fields odd{{"regionSize", 3}, {"offsets", 2}};
  CHECK(errorOf("MultiUpdateOp<half,false,MAX>", odd).field() == "regionSize");
  CHECK(slicingCycles("MultiUpdateOp<half,true,MAX>", odd) == 6 * (33 + 2 * (12 + 3 * 20)));
  CHECK(errorOf("ScaledMultiUpdateOp<int,int,false,ADD>", {{"regionSize", 0}, {"offsets", 2}})
            .field() == "regionSize");
}

TEST_CASE("A scaled update of a small slice is unrolled", "[estimators]") {
  const auto cyclesFor = [](const std::string& types, int regionSize) {
    return slicingCycles("ScaledMultiUpdateOp<" + types + ",false,ADD>",
                         {{"regionSize", regionSize}, {"offsets", 10}});
  };
  CHECK(cyclesFor("float,float", 2) == 6 * (37 + 10 * 8));
  CHECK(cyclesFor("float,float", 4) == 6 * (37 + 10 * 16));
  CHECK(cyclesFor("half,half", 4) == 6 * (36 + 10 * 9));
  CHECK(cyclesFor("half,float", 4) == 6 * (36 + 10 * 12));
}

TEST_CASE("Sequences need both buffers", "[estimators]") {
  CHECK(
      errorOf("SequenceSlice<half>", {{"regionSize", 2}, {"srcOffsetT", 1}, {"srcT", 8}}).field() ==
      "dstT");
}

TEST_CASE("Lists that describe the same regions have one length", "[estimators]") {
  CHECK(errorOf("UpdateIntervalsDEC<half>", {{"params", 3}, {"rowCounts", {4, 4}}}).field() ==
        "rowCounts");
  CHECK(errorOf("SelectFromRowsInColumns<half>",
                {{"params", 2}, {"regionHeights", {4, 4}}, {"regionWidths", {1, 1, 1}}})
            .field() == "regionWidths");
}

TEST_CASE("Spline weighting takes any number of graph edges of one shape", "[estimators]") {
  const std::string_view vertex = "SplineWeighting<float>";
  const auto edges = [](std::vector<std::uint64_t> input, std::vector<std::uint64_t> basis) {
    return Fields{{"input", std::move(input)}, {"basis", std::move(basis)}, {"output", {9, 7}}};
  };
  CHECK(slicingCycles(vertex, edges({8}, {4})) == 30 * 8 * 4 * 16);
  CHECK(errorOf(vertex, edges({8, 7}, {4, 4})).field() == "input");
  CHECK(errorOf(vertex, edges({8, 8}, {4, 4, 4})).field() == "basis");
}

} // namespace
} // namespace vcost::testing
