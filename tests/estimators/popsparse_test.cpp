// The formulas are held to PopLibs' by the cases in data/poplibs. These check what is ours.

#include "core/answer.hpp"
#include "support/testing.hpp"

namespace vcost::testing {
namespace {

Fields sparseWork(int rows, int nonZerosPerRow, int denseColumns) {
  return {{"rows", rows}, {"nonZerosPerRow", nonZerosPerRow}, {"denseColumns", denseColumns}};
}

TEST_CASE("A sparse matmul is a placeholder until it is given its work", "[estimators]") {
  int products = 0;
  for (const std::string& family : builtins().families()) {
    const VertexType vertex = builtins().resolve(builtins().vertices(family).front());
    if (vertex.module() != "popsparse" || vertex.fields()->front().name != "rows") {
      continue;
    }
    INFO(family);
    ++products;
    const Answer bare = answer(vertex, {}, ipu2());
    CHECK((bare.result.cycles == 0 && bare.result.fidelity == Fidelity::Placeholder));
    CHECK(bare.warnings.at(0).find("'nonZerosPerRow'") != std::string::npos);

    const Result given = vertex.estimate(sparseWork(12, 8, 48), ipu2());
    CHECK((given.cycles != 0 && given.fidelity == Fidelity::Rough && !given.doubtful));
    CHECK(errorOf(vertex.name(), {{"rows", 12}, {"denseColumns", 48}}).field() == "nonZerosPerRow");
    CHECK(errorOf(vertex.name(), {{"denseColumns", 48}}).field() == "denseColumns");
    CHECK(errorOf(vertex.name(), sparseWork(12, 0, 48)).field() == "nonZerosPerRow");
  }
  CHECK(products == 10);
}

TEST_CASE("A worker whose gradients span two rows pays for both", "[estimators]") {
  const auto cyclesOf = [](int rows, int nonZerosPerRow) {
    return builtins()
        .estimate("SparseDenseMatMulGradWElementWise<float,float>",
                  sparseWork(rows, nonZerosPerRow, 4), ipu2())
        .cycles;
  };
  // Either way a worker has three non-zeros, at 5 slots each. Its setup is 30, and a row 9.
  CHECK(cyclesOf(2, 9) == 101 + 6 * (30 + 9 + 3 * 5));
  CHECK(cyclesOf(3, 5) == 101 + 6 * (30 + 2 * 9 + 3 * 5));
}

TEST_CASE("A sparse matmul that passes the tile's peak says so", "[estimators]") {
  const auto answerFor = [](std::string_view vertex) {
    return answer(builtins().resolve(vertex), sparseWork(12, 8, 6000), ipu2());
  };
  // PopLibs charges float the loop of half, whose peak is four times as high.
  CHECK(answerFor("SparseDenseMatMulBlock<float,float,16,16>").warnings.at(0).find("peak") !=
        std::string::npos);
  CHECK(answerFor("SparseDenseMatMulBlock<half,half,16,16>").warnings.empty());
}

TEST_CASE("Blocks are transposed only in whole slices of columns", "[estimators]") {
  const Fields fields{{"blockSizeXOrY", 4}, {"numXOrYBlocks", 2}, {"numZ", 24}};
  CHECK(errorOf("BlockTransposeGradW<half>", fields).field() == "numZ");
}

TEST_CASE("A user's short name is not taken by popsparse or popfloat", "[estimators]") {
  const std::string name = GENERATE("BitIsSet", "PackedGfloatParams");
  Registry registry = builtins();
  registry.add(
      {.name = "mine::" + name, .estimator = [](const Vertex&, const Target&) { return 7; }});
  CHECK(registry.estimate(name, {}, ipu2()).cycles == 7);
}

} // namespace
} // namespace vcost::testing
