#include "support/testing.hpp"

#include <cmath>

namespace vcost::testing {
namespace {

/// Top-k one heap operation at a time, truncating the total after each.
std::uint64_t topKStepByStep(std::uint64_t elements, std::uint64_t k, std::uint64_t chunks,
                             bool sorted) {
  double total = 12;
  const auto spend = [&](std::uint64_t times, double fixed, std::uint64_t heapSize) {
    const double each = fixed + 20 * std::log(static_cast<double>(heapSize));
    total = std::floor(total + static_cast<double>(times) * each);
  };
  for (; chunks != 0; --chunks) {
    spend(1, 23, 1);
    for (std::uint64_t size = 1; size < k; ++size) {
      spend(1, 13, size);
    }
    spend(elements - k, 13, k);
    spend(k, 8, 1);
    for (std::uint64_t size = k; sorted && size != 0; --size) {
      spend(1, 10, size);
    }
  }
  return static_cast<std::uint64_t>(total);
}

TEST_CASE("Top-k's table agrees with adding up each heap operation", "[estimators]") {
  const std::uint64_t k = GENERATE(1U, 2U, 3U, 100U, 4097U, 65534U, 65535U);
  const std::uint64_t elements = GENERATE(65535U, 393216U);
  const bool sorted = GENERATE(false, true);
  const std::string arguments = sorted ? "<float,true>" : "<float,false>";
  CHECK(builtins()
            .estimate("popnn::ReduceMaxNClassSparse" + arguments,
                      {{"activations", elements}, {"numK", k}}, ipu2())
            .cycles == topKStepByStep(elements, k, 1, sorted));
  CHECK(builtins()
            .estimate("popnn::ReduceMaxNClassGather" + arguments,
                      {{"activations", elements}, {"numK", k}, {"divisorLog2", 16}}, ipu2())
            .cycles == topKStepByStep(elements, k, (elements + 65535) / 65536, sorted));
}

TEST_CASE("A gather of fewer than K elements pays only a store for each padding", "[estimators]") {
  const Fields fields{{"activations", 3}, {"numK", 10}, {"divisorLog2", 2}};
  CHECK(builtins().estimate("popnn::ReduceMaxNClassGather<half,true>", fields, ipu2()).cycles ==
        topKStepByStep(3, 3, 1, true) + 56);
}

TEST_CASE("A search that cannot run names the field at fault", "[estimators]") {
  const std::string_view sparse = "popnn::ReduceMaxNClassSparse<float,true>";
  CHECK(errorOf(sparse, {{"activations", 3}, {"numK", 4}}).field() == "numK");
  CHECK(errorOf(sparse, {{"activations", 0}, {"numK", 1}}).field() == "activations");
  CHECK(errorOf(sparse, {{"activations", 100000}, {"numK", 65536}}).field() == "numK");

  const Error uncovered = errorOf("popnn::ReduceMaxNClassGather<float,true>",
                                  {{"activations", 97}, {"numK", 4}, {"divisorLog2", 4}});
  CHECK(uncovered.field() == "divisorLog2");
  CHECK(mentions(uncovered, "at least 17"));

  const std::string_view argMax = "popnn::ReduceMaxClassGather<int,int>";
  CHECK(errorOf(argMax, {{"size", 8}, {"workerSize", 0}}).field() == "workerSize");
  CHECK(mentions(errorOf(argMax, {{"size", 97}, {"workerSize", 16}}), "at least 17"));
}

TEST_CASE("The candidates to rank are a range within the list", "[estimators]") {
  const int end = GENERATE(3, 11);
  CHECK(errorOf("popnn::CTCRankCandidates<float,unsigned int>", {{"totalCandidates", 10},
                                                                 {"firstCandidateToRank", 4},
                                                                 {"lastCandidateToRank", end},
                                                                 {"beamwidth", 2}})
            .field() == "lastCandidateToRank");
}

} // namespace
} // namespace vcost::testing
