#include "support/testing.hpp"

#include <random>

namespace vcost::testing {
namespace {

using PoolingRows = std::vector<std::vector<std::uint64_t>>;

struct PooledOutput {
  std::uint64_t positions;
  std::uint64_t width;
  std::uint64_t windowSize;
};

/// Packs a worklist by walking the output one position at a time.
Fields packedPoolingWork(PooledOutput output, std::uint64_t workers) {
  std::vector<std::uint64_t> startPos;
  PoolingRows workList;
  std::uint64_t position = 0;
  for (std::uint64_t done = 1; done <= workers; ++done) {
    const auto isMine = [&] { return (position + 1) * workers <= done * output.positions; };
    while (isMine()) {
      const std::uint64_t first = position++;
      while (isMine() && position % output.width != 0) {
        ++position;
      }
      std::vector<std::uint64_t>& row = workList.emplace_back();
      for (std::uint64_t place = 0; place != output.windowSize; ++place) {
        row.insert(row.end(), {0, place, position - first - 1});
      }
    }
    startPos.push_back(workList.size());
  }
  return {{"initInfo", output.positions}, {"startPos", startPos}, {"workList", workList}};
}

Fields inOneChannelVector(Fields fields) {
  fields.emplace_back("chansPerGroup", 4);
  fields.emplace_back("numChanGroups", 1);
  return fields;
}

TEST_CASE("Pooling in plain terms costs the same as its packed worklist", "[estimators]") {
  const std::string family =
      GENERATE("MaxPooling", "MaxPoolingGrad", "MaxPoolingGradientScale", "SumPooling");
  const std::uint64_t workers = GENERATE(1U, 4U, 6U);
  const std::uint64_t vectorWidth = GENERATE(2U, 4U);
  const VertexType vertex = builtins().resolve(family + (vectorWidth == 2 ? "<float>" : "<half>"));
  const Target target = ipu2().with({{"workerContexts", workers}});
  std::mt19937_64 random(Catch::rngSeed());
  for (std::uint64_t positions = 0; positions != 60; ++positions) {
    const PooledOutput output{positions, 1 + random() % 15, 1 + random() % 9};
    const std::uint64_t vectors = 1 + random() % 4;
    const std::uint64_t groups = 1 + random() % 3;
    const std::uint64_t channels = vectors * vectorWidth - random() % vectorWidth;
    CAPTURE(vertex.name(), workers, positions, output.width, output.windowSize, channels, groups);
    Fields stored = packedPoolingWork(output, workers);
    stored.emplace_back("chansPerGroupDM1", vectors - 1);
    stored.emplace_back("numChanGroupsM1", groups - 1);
    const Fields plain{{"outputPositions", positions},
                       {"outputWidth", output.width},
                       {"windowSize", output.windowSize},
                       {"chansPerGroup", channels},
                       {"numChanGroups", groups}};
    REQUIRE(vertex.estimate(plain, target) == vertex.estimate(stored, target));
  }
}

TEST_CASE("A pooled output with no width is one row", "[estimators]") {
  const VertexType vertex = builtins().resolve("MaxPooling<half>");
  CHECK(vertex.estimate(inOneChannelVector({{"outputPositions", 50}, {"windowSize", 9}}), ipu2()) ==
        vertex.estimate(inOneChannelVector(packedPoolingWork({50, 50, 9}, 6)), ipu2()));
}

TEST_CASE("Pooling in plain terms neither allocates nor walks the output", "[estimators]") {
  const BoundEstimator pool = builtins().bind(
      "MaxPooling<half>", ipu2(),
      {"outputPositions", "outputWidth", "windowSize", "chansPerGroup", "numChanGroups"});
  constexpr std::uint64_t kRowsEach = 1ULL << 40;
  Result result;
  CHECK(allocationsDuring([&] { result = pool(6 * kRowsEach * 10, 10, 9, 4, 1); }) == 0);
  // A row is initialised, entered, and swept once for each place in the window.
  constexpr std::uint64_t kPerRow = 10 + 15 + 9 * (25 + 7 + 9 * 3);
  CHECK(result.cycles == 13 + 6 * (47 + kRowsEach * kPerRow));
}

TEST_CASE("Pooling fields that disagree are refused by name", "[estimators]") {
  const auto blamed = [](Fields fields) {
    return errorOf("SumPooling<half>", inOneChannelVector(std::move(fields))).field();
  };
  const auto stored = [](std::vector<std::uint64_t> startPos, PoolingRows workList) {
    return Fields{
        {"initInfo", 4}, {"startPos", std::move(startPos)}, {"workList", std::move(workList)}};
  };
  CHECK(blamed(stored({}, {})) == "startPos");
  CHECK(blamed(stored({1, 1, 1, 1, 1, 1, 1}, {{0, 0, 3}})) == "startPos");
  CHECK(blamed(stored({0, 0, 0, 0, 0, 0}, {{0, 0, 3}})) == "startPos");
  CHECK(blamed(stored({1, 1, 1, 1, 1, 1}, {{0, 0, 3, 0}})) == "workList");

  Fields oneOffset = stored({1, 1, 1, 1, 1, 1}, {{0, 0, 3}});
  oneOffset.emplace_back("offsetBase", std::vector<std::uint64_t>{0});
  CHECK(blamed(oneOffset) == "offsetBase");

  CHECK(blamed({{"outputPositions", 4}}) == "windowSize");
  CHECK(blamed({{"outputPositions", 4}, {"windowSize", 9}, {"outputWidth", 0}}) == "outputWidth");
  CHECK(blamed({{"outputPositions", 4}, {"windowSize", 9}, {"out", 4}}) == "out");
}

} // namespace
} // namespace vcost::testing
