// Reductions, histograms, NaN checks and sorts.

#include "support/testing.hpp"

namespace vcost::testing {
namespace {

using RegionSizes = std::vector<std::uint64_t>;

TEST_CASE("A continuous reduction takes its outputs plainly or as stored", "[estimators]") {
  const VertexType vertex = builtins().resolve("ContinuousReduce<ReduceAdd,half,float,false>");
  const std::uint64_t outputs = GENERATE(1U, 2U, 100U);
  CHECK(vertex.estimate({{"numOutputs", outputs},
                         {"numPartials", 9},
                         {"out", outputs},
                         {"partials", 9 * outputs}},
                        ipu2()) ==
        vertex.estimate({{"numOutputsM1", outputs - 1}, {"numPartials", 9}}, ipu2()));
}

TEST_CASE("Only an update can do without partials", "[estimators]") {
  const Fields fields{{"numOutputs", 4}, {"numPartials", 0}};
  CHECK(errorOf("ContinuousReduce<ReduceAdd,float,float,false>", fields).field() == "numPartials");
  CHECK(builtins().estimate("ContinuousReduce<ReduceAdd,float,float,true>", fields, ipu2()).flops ==
        0);
}

TEST_CASE("Regions of a reduction that disagree are refused by name", "[estimators]") {
  const std::string op = GENERATE("ReduceAdd", "ReduceLogAdd");
  const auto blamed = [&](RegionSizes out, RegionSizes counts, RegionSizes partials) {
    return errorOf("popops::Reduce<" + op + ",float,float,false,DEFAULT>",
                   {{"out", std::move(out)},
                    {"numPartials", std::move(counts)},
                    {"partials", std::move(partials)}})
        .field();
  };
  CHECK(blamed({4, 4}, {2}, {8, 8}) == "numPartials");
  CHECK(blamed({4}, {1}, {8, 8}) == "numPartials");
  CHECK(blamed({4}, {2}, {8, 9}) == "partials");
  CHECK(blamed({4}, {2}, {8, 0}) == "partials");
}

TEST_CASE("A strided reduction checks its counts", "[estimators]") {
  const std::string_view vertex = "ScaledReduce<ReduceMax,half,half,false,STRIDED_REDUCE>";
  CHECK(errorOf(vertex, {{"countsAndStrides", {3, 9, 4, 1}}}).field() == "countsAndStrides");
  CHECK(errorOf(vertex, {{"countsAndStrides", {3, 9, 4}}, {"out", 8}}).field() == "out");
}

TEST_CASE("A histogram is split by the target's workers and vector width", "[estimators]") {
  const Target wide = ipu2().with({{"workerContexts", 4}, {"dataPathWidth", 128}});
  const Fields fields{{"data", 8 * 40 + 7}, {"histogramCount", 3}};
  // Each worker scans 10 vectors, three words and a half word for each of two limits.
  CHECK(builtins().estimate("Histogram1D<half,false,false>", fields, wide).cycles ==
        4 * (38 + 2 * (19 + 3 * 10 + 3 * 4)));
  CHECK(
      errorOf("Histogram1D<half,false,false>", {{"data", 8}, {"histogramCount", 3}, {"limits", 3}})
          .field() == "limits");
}

TEST_CASE("A NaN check cannot give extra work to more workers than there are", "[estimators]") {
  CHECK(errorOf("HasNaNOrInf1D<half,true>",
                {{"sizeIn8BytesPerWorker", 1}, {"remWorkerId", 6}, {"remWorkerExtras", 0}})
            .field() == "remWorkerId");
}

TEST_CASE("A bitonic step reads its worklists with care", "[estimators]") {
  const std::string_view vertex = "CompareAndSwapAtDistanceKeyVal<float,float,false,false>";
  const auto work = [](std::size_t workers, const RegionSizes& list) {
    return Fields{{"worklists", std::vector<RegionSizes>(workers, list)},
                  {"distanceToChangeOrder", 8}};
  };
  CHECK(errorOf(vertex, work(7, {0, 0, 0, 0, 4, 4, 8})).field() == "worklists");
  for (const RegionSizes& list : std::vector<RegionSizes>{{},
                                                          {0, 0, 0, 0, 4, 4, 8, 4},
                                                          {0, 0, 0, 0, 9, 4, 8},
                                                          {0, 0, 18, 0, 4, 4, 8},
                                                          {1, 0, 0, 0, 4, 4, 8, 0, 8}}) {
    CAPTURE(list);
    CHECK(errorOf(vertex, work(1, list)).field() == "worklists");
  }
  // An entry without pairs costs only its own overhead and one run's.
  CHECK(builtins().estimate(vertex, work(1, {0, 0, 0, 0, 0, 4, 0}), ipu2()).cycles ==
        19 + 6 * (23 + 4 + 11));
}

} // namespace
} // namespace vcost::testing
