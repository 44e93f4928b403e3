#include "vcost/graph.hpp"

#include "io/file.hpp"
#include "io/json.hpp"
#include "machines/ipu/program/walk.hpp"
#include "support/shell.hpp"

#include <algorithm>
#include <random>

namespace vcost::testing {
namespace {

using graph::ComputeSet;
using graph::PlacedVertex;
using graph::Program;

constexpr std::uint64_t kLaunchCycles = 33;
constexpr std::uint64_t kExchangeCycles = 90 + 470;

/// Vertices whose cycles are their field "n".
const Registry& timedVertices() {
  static const Registry registry = [] {
    Registry timed;
    const auto cycles = [](const Vertex& v, const Target&) { return Estimate{v.number("n"), 1}; };
    timed.add({.name = "t::Tile", .fidelity = Fidelity::Detailed, .estimator = cycles});
    timed.add({.name = "t::Worker", .runsOn = RunsOn::Worker, .estimator = cycles});
    return timed;
  }();
  return registry;
}

PlacedVertex timed(const char* vertex, std::uint64_t cycles, graph::Tiles tiles,
                   std::uint64_t copies = 1) {
  return {vertex, {{"n", cycles}}, tiles, copies};
}

graph::ProgramCost costOnFourTiles(const Program& program) {
  return graph::costOf(program, timedVertices(), ipu2().with({{"tiles", 4}}));
}

TEST_CASE("A vertex may state its own cost", "[machines]") {
  const Result onWorker{.cycles = 10, .flops = 3, .runsOn = RunsOn::Worker};
  const Program program{ComputeSet{
      "s", {timed("Tile", 100, {0}), {.vertex = "mine", .copies = 7, .stated = onWorker}}}};
  const graph::ProgramCost cost = costOnFourTiles(program);
  CHECK(cost.cycles == kLaunchCycles + 100 + std::uint64_t{6} * 20);
  CHECK(cost.flops == 1 + 7 * 3);
  CHECK(cost.vertices.at(0).module == "stated");
  CHECK(graph::Placement(program, timedVertices(), ipu2()).cycles() == cost.cycles);

  const auto costed = [](const std::string& keys) {
    return shell(R"(echo '{"steps":[{"compute":[{"tile":0,)" + keys + "}]}]}' >p; vcost graph p");
  };
  CHECK(costed(R"("cycles":10,"flops":3,"runsOn":"worker")").out.starts_with("93 cycles, 3 flops"));
  CHECK(contains(costed(R"("cycles":10,"fidelity":"placeholder")").err, "warning"));
  CHECK(contains(costed(R"("cycles":10,"fields":{"n":1})").err, "'fields'"));
  CHECK(contains(costed(R"("flops":3)").err, "'cycles'"));
  CHECK(contains(costed(R"("cycles":10,"runsOn":"device")").err, "'runsOn'"));
}

TEST_CASE("A compute set lasts as long as its slowest tile", "[machines]") {
  // Tile 2 runs 100 and 50 in turn; then one worker takes the 30 and five share seven 10s.
  const ComputeSet set{"s",
                       {timed("Tile", 100, {0, 4}), timed("Tile", 50, {2}),
                        timed("Worker", 30, {2}), timed("Worker", 10, {1, 2}, 7)}};
  const graph::ProgramCost cost =
      costOnFourTiles({graph::Repeat{"", 2, {graph::Repeat{"", 5, {set}}}}});
  const std::uint64_t slowest = 150 + 6 * 30;
  REQUIRE(cost.steps.size() == 1);
  CHECK(cost.steps[0].criticalTile == 2);
  CHECK(cost.steps[0].balance == Approx((100 + (100 + 6 * 20) + slowest + 100) / 4.0 / slowest));
  CHECK(cost.cycles == 10 * (slowest + kLaunchCycles));
  CHECK(cost.flops == 10 * (4 + 1 + 1 + 14));
  CHECK(cost.vertices.at(0).vertex == "t::Worker");
  CHECK(cost.cyclesByFidelity ==
        std::map<Fidelity, std::uint64_t>{{Fidelity::Detailed, 1500},
                                          {Fidelity::Fitted, 10 * kLaunchCycles},
                                          {Fidelity::Rough, 1800}});
}

TEST_CASE("Many copies are dealt out as one at a time would be", "[machines]") {
  for (const std::uint64_t copies : {49U, 50U, 77U, 500U, 1001U}) {
    std::vector<std::uint64_t> workers{1000, 333, 0, 0, 0, 0};
    for (std::uint64_t i = 0; i != copies; ++i) {
      *std::min_element(workers.begin(), workers.end()) += 17;
    }
    const ComputeSet set{
        "", {timed("Worker", 17, {}, copies), timed("Worker", 1000, {}), timed("Worker", 333, {})}};
    CHECK(costOnFourTiles({set}).cycles ==
          6 * *std::max_element(workers.begin(), workers.end()) + kLaunchCycles);
  }
}

TEST_CASE("Exchanges and copies add up on each tile", "[machines]") {
  const graph::Exchange exchange{"",
                                 {{.tiles = {0, 4}, .sent = 400, .received = 100},
                                  {.tiles = {3}, .received = 201, .receivedJointly = 400}}};
  CHECK(costOnFourTiles({exchange}).cycles == kExchangeCycles + 126);
  const graph::Copy copy{"", {{{0, 2}, 80}, {{1}, 80, graph::CopyPattern::Transpose}}};
  CHECK(costOnFourTiles({copy}).cycles == kLaunchCycles + 10 + 40);
}

TEST_CASE("An error names the step and the key", "[machines]") {
  const Error error =
      errorOf([] { costOnFourTiles({ComputeSet{"late", {timed("Tile", 1, {2, 3})}}}); });
  CHECK(error.field() == "tiles");
  CHECK(mentions(error, "step 'late'"));
  CHECK(errorOf([] { costOnFourTiles({graph::Copy{"", {{{4}, 1}}}}); }).field() == "tile");
  CHECK(errorOf([] {
          static_cast<void>(graph::costOf({}, builtins(), Target::named("a100")));
        }).code() == ErrorCode::WrongTarget);
}

TEST_CASE("Too many vertices are refused before any is placed", "[machines]") {
  PlacedVertex placed = timed("Worker", 9, {0, 2});
  placed.copies = (1U << 23U) + 1;
  const Program program{graph::Repeat{"", 5, {ComputeSet{"", {placed}}}}};
  CHECK(graph::vertexCount(program) == (1U << 24U) + 2);
  CHECK(errorOf([&] {
          static_cast<void>(graph::Placement(program, timedVertices(), ipu2()));
        }).code() == ErrorCode::Limit);
}

TEST_CASE("A placement always costs what its program would", "[machines]") {
  const Target target = ipu2().with({{"tiles", 4}});
  std::vector<PlacedVertex> placed(2, timed("Worker", 9, {1}));
  const auto program = [&] {
    return Program{graph::Exchange{"", {{.sent = 64}}},
                   graph::Repeat{"", 3, {ComputeSet{"", placed}}}};
  };
  graph::Placement placement(program(), timedVertices(), target);
  std::vector<graph::VertexId> ids = placement.verticesOn(1, 1);
  std::mt19937_64 random(Catch::rngSeed());
  for (int i = 0; i != 300; ++i) {
    const std::uint64_t tile = random() % 4;
    const std::uint64_t action = placed.empty() ? 0 : random() % 5;
    const auto chosen = static_cast<std::ptrdiff_t>(placed.empty() ? 0 : random() % placed.size());
    if (action < 2) {
      placed.push_back(timed(random() % 4 == 0 ? "Tile" : "Worker", random() % 20, {tile}));
      ids.push_back(placement.add(
          1, timedVertices().estimate(placed.back().vertex, placed.back().fields, target), tile));
    } else if (action < 4) {
      placed.begin()[chosen].tiles.first = tile;
      placement.move(ids.begin()[chosen], tile);
    } else {
      placement.remove(ids.begin()[chosen]);
      placed.erase(placed.begin() + chosen);
      ids.erase(ids.begin() + chosen);
    }
    const graph::ProgramCost cost = costOnFourTiles(program());
    REQUIRE(placement.cycles() == cost.cycles);
    REQUIRE(placement.tileCycles(1, placement.criticalTile(1)) ==
            cost.steps[1].cycles - cost.steps[1].overhead);
    REQUIRE(
        (cost.steps[1].busy.empty() || placement.criticalTile(1) == cost.steps[1].criticalTile));
  }
  CHECK(errorOf([&] { placement.add(0, {}, 0); }).field() == "step");
  CHECK(errorOf([&] { placement.add(1, {}, 4); }).field() == "tile");
  CHECK(errorOf([&] { placement.remove(graph::VertexId{9999}); }).field() == "vertex");
}

TEST_CASE("A saved program costs what its plan did, and its trace spans that time", "[machines]") {
  const TemporaryFolder folder;
  const Outcome plan =
      shell(folder, "vcost plan matmul m=512 k=4096 n=512 memoryProportion=0.12 --target bow "
                    "--set tiles=64 --program program.json --json");
  const Outcome cost = shell(folder, "vcost graph program.json --trace trace.json --json");
  io::JsonParser parser;
  const std::uint64_t cycles = parser.parse(plan.out).at("cycles").count();
  CHECK(parser.parse(cost.out).at("cycles").count() == cycles);

  const std::string trace = io::readText(folder.path("trace.json"));
  double end = 0;
  for (const io::Json event : parser.parse(trace).at("traceEvents")) {
    if (event.at("ph").string() == "X" && event.at("tid").count() == 1) {
      CHECK(event.at("ts").real() == Approx(end));
      end += event.at("dur").real();
    }
  }
  CHECK(end == Approx(static_cast<double>(cycles) / 1850).epsilon(1e-4));
}

TEST_CASE("A bad program file says where", "[machines]") {
  const auto [steps, cause] = GENERATE(table<std::string, std::string>(
      {{R"({"compute":[{"vertex":"SetSeed","tile":1472}]})", "step 0: 'tile' is 1472"},
       {R"({"copy":[]},{"compute":[{"vertex":"SetSeed"}]})",
        "steps[1]: compute[0]: the key 'tiles' is missing"},
       {R"({"exchange":[{"tiles":[0,7]}]})", "a range, such as"},
       {R"({"exchange":[{"tile":0,"recieved":1}]})", "did you mean received"},
       {R"({"copy":[],"exchange":[]})", "'copy' is unknown"},
       {R"({"repeat":-1,"steps":[]})", "whole number"},
       {R"({"name":"x"})", "one of compute"}}));
  const Outcome outcome = shell(R"(echo '{"steps":[)" + steps + "]}' | vcost graph -");
  INFO(outcome.err);
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.err, cause));
}

} // namespace
} // namespace vcost::testing
