#include "support/testing.hpp"

namespace vcost::testing {
namespace {

/// An LU kernel as three plain loops.
struct EliminationNest {
  std::string vertex;
  std::uint64_t perPivot;
  std::uint64_t perRow;
  std::uint64_t perVector;
  bool skipsRows;

  [[nodiscard]] bool is(std::string_view part) const {
    return vertex.find(part) != std::string::npos;
  }
  [[nodiscard]] bool hasHeight() const { return is("Col") || is("Block"); }
  [[nodiscard]] bool hasWidth() const { return is("Row") || is("Block"); }
};

struct LuBlock {
  std::uint64_t depth;
  std::uint64_t height;
  std::uint64_t width;
};

Result walkedElimination(const EliminationNest& nest, LuBlock block, std::uint64_t workers) {
  const std::uint64_t lanes = nest.is("<8>") ? 2 : 1;
  const std::uint64_t rows = (nest.hasHeight() ? block.height : block.depth) / workers;
  const std::uint64_t columns = nest.hasWidth() ? block.width : block.depth;
  Result result{.cycles = 5, .runsOn = RunsOn::Worker, .occupies = Occupies::WholeTile};
  for (std::uint64_t done = 1; done <= block.depth; ++done) {
    result.cycles += nest.perPivot;
    for (std::uint64_t row = nest.skipsRows ? done : 0; row < rows; ++row) {
      result.cycles += nest.perRow;
      result.flops += nest.hasWidth() ? 0U : 2U;
      for (std::uint64_t column = nest.hasWidth() ? 0 : done; column < columns; column += lanes) {
        result.cycles += nest.perVector;
        result.flops += 2 * lanes;
      }
    }
  }
  return result;
}

TEST_CASE("The closed forms of LU elimination equal plain loops", "[estimators]") {
  const EliminationNest nest = GENERATE(values<EliminationNest>({
      {"LUDCoreVertex<4>", 5, 16, 7, true},
      {"LUDCoreVertex<8>", 5, 22, 3, true},
      {"LUDRowVertex<4>", 5, 16, 7, true},
      {"LUDRowVertex<8>", 10, 22, 3, true},
      {"LUDColVertex<4>", 5, 16, 7, false},
      {"LUDColVertex<8>", 10, 22, 3, true},
      {"LUDBlockVertex<4>", 5, 8, 7, false},
      {"LUDBlockVertex<8>", 10, 28, 2, true},
  }));
  const std::uint64_t workers = GENERATE(1U, 6U);
  const VertexType vertex = builtins().resolve(nest.vertex);
  const Target target = ipu2().with({{"workerContexts", workers}});
  for (std::uint64_t depth = 0; depth != 26; ++depth) {
    for (const std::uint64_t height : {0U, 1U, 5U, 6U, 12U, 19U, 31U, 200U}) {
      const LuBlock block{depth, height, (depth + height) % 7};
      Fields fields{{"depth", depth}};
      if (nest.hasHeight()) {
        fields.emplace_back("height", height);
      }
      if (nest.hasWidth()) {
        fields.emplace_back("width", block.width);
      }
      CAPTURE(nest.vertex, workers, depth, height, block.width);
      REQUIRE(vertex.estimate(fields, target) == walkedElimination(nest, block, workers));
    }
  }
}

TEST_CASE("An LU block is not walked", "[estimators]") {
  constexpr std::uint64_t kPivots = 1ULL << 40;
  const Fields fields{{"depth", kPivots}, {"height", 12}, {"width", 3}};
  CHECK(builtins().estimate("LUDBlockVertex<4>", fields, ipu2()).cycles ==
        5 + kPivots * (5 + 2 * (8 + 3 * 7)));
}

TEST_CASE("A QR slice within the padding is only zeroed", "[estimators]") {
  const Result result = builtins().estimate("Householder", {{"v", 2}, {"offset", 0}}, ipu2());
  CHECK(result.cycles == 6ULL * (47 + 4));
  CHECK(result.flops == 3);
}

TEST_CASE("OuterProduct and ReduceAdd take scalars alone and do not allocate", "[estimators]") {
  const BoundEstimator product =
      builtins().bind("OuterProduct<half>", ipu2(), {"in", "out", "chansPerGroup"});
  const BoundEstimator reduce =
      builtins().bind("ReduceAdd<half,float,false,false>", ipu2(), {"out", "numPartials"});
  Result multiplied;
  Result reduced;
  CHECK(allocationsDuring([&] {
          multiplied = product(10, 2, 16);
          reduced = reduce(40, 2);
        }) == 0);
  const Fields productEdges{
      {"in", 10}, {"out", {160, 160}}, {"chansPerGroup", 16}, {"weights", 32}};
  const Fields reduceEdges{
      {"out", 40}, {"numElems", 40}, {"numPartials", 2}, {"partials", {40, 40}}};
  CHECK(multiplied == builtins().estimate("OuterProduct<half>", productEdges, ipu2()));
  CHECK(reduced == builtins().estimate("ReduceAdd<half,float,false,false>", reduceEdges, ipu2()));
}

TEST_CASE("Linear algebra fields that disagree are refused by name", "[estimators]") {
  const auto blamed = [](std::string_view vertex, const Fields& fields) {
    return errorOf(vertex, fields).field();
  };
  CHECK(blamed("OuterProduct<half>",
               {{"in", 3}, {"out", 2}, {"chansPerGroup", 4}, {"weights", 7}}) == "weights");
  CHECK(blamed("OuterProduct<half>", {{"in", 3}, {"out", {12, 8}}, {"chansPerGroup", 4}}) == "out");
  CHECK(blamed("ReduceAdd<half,half,true,true>",
               {{"out", 8}, {"numPartials", 2}, {"partials", 8}}) == "partials");

  CHECK(blamed("WgdConvComplete<half>", {{"dIn", {4, 8}}}) == "dIn");
  CHECK(blamed("WgdDataTransform<half,4,4,3,3>", {{"dIn", {4, 4}}}) == "dIn");
  CHECK(blamed("WgdInverseTransform<half,4,4,3,3>", {{"dTf", 16}, {"dOut", {4, 4}}}) == "dOut");
  CHECK(blamed("WgdReduce<half,4,4>", {{"inPartial", 3}, {"outPartial", {4, 4}}}) == "inPartial");

  CHECK(blamed("Cholesky<half,true>", {{"dim", 4}, {"in", 15}}) == "in");
  CHECK(blamed("TriangularInverseWithTranspose<half>", {{"dim", 0}}) == "dim");
  CHECK(blamed("TriangularSolveMultiWorker<half,true>", {{"an", 3}}) == "an");
}

} // namespace
} // namespace vcost::testing
