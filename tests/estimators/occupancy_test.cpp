#include "commands/describe/example.hpp"
#include "support/testing.hpp"
#include "vcost/graph.hpp"

#include <algorithm>

namespace vcost::testing {
namespace {

/// The tile cycles of one compute set, without its launch, as a whole program and as a placement.
std::uint64_t tileTimeOf(const Registry& registry, std::vector<graph::PlacedVertex> vertices) {
  const graph::Program program{graph::ComputeSet{"", std::move(vertices)}};
  const graph::ProgramCost cost = graph::costOf(program, registry, ipu2());
  CHECK(graph::Placement(program, registry, ipu2()).cycles() == cost.cycles);
  std::uint64_t byVertex = 0;
  for (const graph::VertexCost& vertex : cost.vertices) {
    byVertex += vertex.cycles;
  }
  CHECK(byVertex == cost.cycles - cost.steps.at(0).overhead);
  return byVertex;
}

TEST_CASE("A vertex takes the time of its formula's unit, on the threads of its codelet",
          "[estimators]") {
  // Tile cycles in one cycle of the formula, and turns that six copies take.
  const auto [name, unit, turns] = GENERATE(table<std::string, std::uint64_t, std::uint64_t>({
      {"LUDCoreVertex<4>", 6, 6},
      {"LUDRowVertex<8>", 6, 6},
      {"LUDColVertex<4>", 6, 6},
      {"LUDBlockVertex<8>", 6, 6},
      {"LUDCoreSplitVertex", 6, 6},
      {"LUDBlockSplitVertex", 6, 6},
      {"EncodeOneHot<unsigned int,half>", 1, 6},
      {"EncodeOneHot<int,half>", 6, 1},
      {"EncodeOneHot<unsigned int,float>", 6, 1},
      {"HasNaNOrInf1D<half,true>", 1, 6},
      {"HasNaNOrInf2D<half,true>", 1, 1},
      {"WgdPartials<half>", 1, 1},
      {"MaxPooling<half>", 1, 6},
      {"MaxPoolingGradientScale<half>", 1, 1},
      {"Cholesky<float,true>", 1, 1},
      {"TriangularSolve<half,false>", 1, 1},
      {"CTCRankCandidates<float,unsigned int>", 1, 6},
      {"CTCRankCandidates<half,unsigned int>", 1, 1},
      {"CTCUpdate<float,unsigned int>", 1, 6},
      {"CTCUpdate<half,unsigned int>", 1, 1},
  }));
  INFO(name);
  const VertexType vertex = builtins().resolve(name);
  const Fields fields = commands::exampleQueries(vertex).front();
  const Result result = vertex.estimate(fields, ipu2());
  CHECK(result.clockCycles(ipu2()) == static_cast<double>(unit * result.cycles));
  CHECK(tileTimeOf(builtins(), {{name, fields, {0}, 6}}) == turns * unit * result.cycles);
}

TEST_CASE("The fitted triangular formulas count tile cycles", "[estimators]") {
  // For floats, Cholesky issues two instructions for two products, and the solver one.
  constexpr double kOrder = 60000;
  const auto slots = [](std::string_view vertex, std::string_view field) {
    return builtins().estimate(vertex, {{field, kOrder}}, ipu2()).clockCycles(ipu2()) / 6;
  };
  CHECK(slots("Cholesky<float,true>", "dim") == Approx(kOrder * kOrder * kOrder / 6).epsilon(0.01));
  CHECK(slots("TriangularSolve<float,true>", "an") == Approx(kOrder * kOrder / 4).epsilon(0.01));
}

TEST_CASE("Vertices in different units share the workers of a tile", "[estimators]") {
  const graph::PlacedVertex scan{"HasNaNOrInf2D<float,false>", {{"in", {400, 400}}}, {0}, 3};
  const graph::PlacedVertex fill{"Fill<float>", {{"out", 40}}, {0}, 3};
  const graph::PlacedVertex split{"LUDBlockSplitVertex", {{"height", 6}, {"width", 2}}, {0}, 2};
  const std::uint64_t longest =
      std::max(tileTimeOf(builtins(), {scan}), tileTimeOf(builtins(), {fill}));
  CHECK(tileTimeOf(builtins(), {scan, fill, split}) == longest + 2 * 6 * (12 + 4 * 2));
  // With no rows the formula stops before it turns worker cycles into tile cycles.
  const Fields noRows{{"in", std::vector<std::uint64_t>()}};
  CHECK(builtins().estimate(scan.vertex, noRows, ipu2()).clockCycles(ipu2()) == 6 * 6);
}

TEST_CASE("An override occupies the threads of the vertex that it replaces", "[estimators]") {
  Registry registry = builtins();
  registry.addOverride({.name = "poplin::experimental::LUDBlockSplitVertex",
                        .estimator = [](const Vertex&, const Target&) { return Count(10); }});
  CHECK(tileTimeOf(registry, {{"LUDBlockSplitVertex", {{"height", 6}, {"width", 2}}, {0}, 6}}) ==
        6 * 6 * 10);
}

TEST_CASE("A formula that shares the work of a lone worker warns", "[estimators]") {
  for (const char* name :
       {"WgdPartials<half>", "MaxPoolingGradientScale<float>", "CTCUpdate<half,unsigned int>",
        "CTCRankCandidates<half,unsigned int>"}) {
    const VertexType vertex = builtins().resolve(name);
    Explanation why;
    CHECK(vertex.estimate(commands::exampleQueries(vertex).front(), ipu2(), &why).doubtful);
    CHECK(why.warnings.at(0).find("runs on one") != std::string::npos);
  }
  CHECK(!builtins().estimate("CTCUpdate<float,unsigned int>", {{"beamwidth", 4}}, ipu2()).doubtful);
}

} // namespace
} // namespace vcost::testing
