#include "vcost/planner.hpp"

#include "support/shell.hpp"
#include "vcost/graph.hpp"

namespace vcost::testing {
namespace {

using planner::Convolution;
using planner::Matmul;
using planner::Pass;
using planner::Plan;
using planner::Planner;
using planner::Problem;

const std::vector<Pass>& trainingPasses() {
  static const std::vector passes{Pass::Forward, Pass::Backward, Pass::Update};
  return passes;
}

Planner plannerWithTiles(std::uint64_t tiles, std::string_view base = "ipu2") {
  return {builtins(), Target::named(base).with({{"tiles", tiles}})};
}

TEST_CASE("A plan costs what its program does, and stays below the peak", "[machines]") {
  const Problem problem =
      GENERATE(values<Problem>({{.operation = Matmul{300, 2000, 50}, .passes = trainingPasses()},
                                {.operation = Matmul{1, 40000, 1}, .type = Type::Float},
                                {.operation = Matmul{500, 1, 300}, .accumulate = true},
                                {.operation = Matmul{2048, 2048, 1024}, .memoryProportion = 0.3},
                                {.operation = Matmul{256, 256, 256, 3}, .type = Type::Quarter},
                                {.operation = Convolution{.batch = 2,
                                                          .field = {28, 20},
                                                          .kernel = {3, 1},
                                                          .stride = {2, 2},
                                                          .inChannels = 32,
                                                          .outChannels = 48},
                                 .passes = trainingPasses()},
                                {.operation = Convolution{.field = {9, 9, 9},
                                                          .kernel = {3, 3, 3},
                                                          .groups = 16,
                                                          .inChannels = 16,
                                                          .outChannels = 16},
                                 .passes = trainingPasses()}}));
  const Planner planner = plannerWithTiles(64, "ipu21");
  const Plan plan = planner.plan(problem);
  CHECK(graph::costOf(planner.lower(plan), builtins(), planner.target()).cycles == plan.cycles());
  CHECK(plan.shareOfPeak() < 1);
  CHECK(static_cast<double>(plan.tempBytesPerTile()) <= problem.memoryProportion * 638976);
  CHECK(plan.warnings.empty());
}

TEST_CASE("A plan on one tile adds up from its steps", "[machines]") {
  const Plan plan = plannerWithTiles(1).plan({.operation = Matmul{60, 32, 8}});
  const planner::Phases phases = plan.phases();
  // With float partials, a tile of ipu2 has 8 units that each multiply 4 halves a cycle.
  CHECK(plan.shareOfPeak() == Approx(60.0 * 32 * 8 / 32 / static_cast<double>(plan.cycles())));
  // The weights are on the tile already; the 60 x 32 halves of input arrive at 4 bytes a cycle.
  CHECK(phases.exchange == 60 * 32 * 2 / 4);
  CHECK(phases.sync == 90 + 470 + 2 * 33);
  CHECK(phases.compute == builtins()
                              .estimate("ConvPartial1x1Out<half,float,true,false,8,4,false>",
                                        {{"numConvGroups", 1},
                                         {"numInGroups", 2},
                                         {"numOutGroups", 1},
                                         {"outChansPerGroup", 8},
                                         {"outputPositions", 60}},
                                        ipu2())
                              .cycles);
  CHECK(phases.reduction ==
        builtins().estimate("Cast1D<float,half>", {{"numElems", 480}}, ipu2()).cycles);
  CHECK(plan.tempBytesPerTile() == (60 * 32 + 32 * 8) * 2 + 480 * 4);
  CHECK(plan.flops() == 2 * 60 * 32 * 8);
}

TEST_CASE("Flops follow the geometry", "[machines]") {
  // The dilated and padded field is 19 + 1 + 2, and the dilated kernel 5: 6 outputs at stride 3.
  const Convolution conv{.batch = 2,
                         .field = {10},
                         .kernel = {3},
                         .stride = {3},
                         .paddingLower = {1},
                         .paddingUpper = {2},
                         .dilation = {2},
                         .inputDilation = {2},
                         .groups = 2,
                         .inChannels = 8,
                         .outChannels = 6};
  CHECK(plannerWithTiles(4).plan({.operation = conv}).flops() == 2 * (2 * 6 * 4 * (6 * 3 / 2)));
}

TEST_CASE("An override changes the plan", "[machines]") {
  const Problem problem{.operation = Matmul{256, 256, 256}};
  const Plan usual = plannerWithTiles(16).plan(problem);
  REQUIRE(contains(usual.passes[0].partition.vertex, "1x1Out"));

  Registry registry = builtins();
  registry.addOverride(
      {.name = "poplin::ConvPartial1x1Out",
       .accepts = [](const Arguments& any) { return std::optional(any); },
       .estimator = [](const Vertex& v,
                       const Target& target) { return Count(v.replaced(target).cycles) * 100; }});
  const Plan changed = Planner(registry, ipu2().with({{"tiles", 16}})).plan(problem);
  CHECK(contains(changed.passes[0].partition.vertex, "HorizontalMac"));
  CHECK(changed.cycles() > usual.cycles());
}

TEST_CASE("Without bounds, an estimator that beats the peak is found", "[machines]") {
  Registry registry = builtins();
  registry.addOverride(VCOST_ESTIMATOR_ENTRY(
      poplin, ConvPartialHorizontalMac, [](const Vertex&, const Target&) { return 1; }, Type::Half,
      Type::Float, true));
  const Planner planner(registry, ipu2().with({{"tiles", 16}}));
  const Problem problem{.operation = Matmul{256, 256, 256}};
  CHECK(planner.plan(problem).phases().compute > 1);
  CHECK(planner.plan(problem, {.useBounds = false}).phases().compute == 1);
}

TEST_CASE("Only vertices that the conv units can run are chosen", "[machines]") {
  const Problem problem{.operation = Matmul{512, 512, 512}, .partialsType = Type::Half};
  const auto vertexOn = [&](const Target& target) {
    return Planner(builtins(), target.with({{"tiles", 16}}))
        .plan(problem)
        .passes[0]
        .partition.vertex;
  };
  CHECK(vertexOn(ipu2()) == "poplin::ConvPartial1x1Out<half,half,true,false,16,4,false>");
  CHECK(vertexOn(Target::named("ipu1")) ==
        "poplin::ConvPartial1x1Out<half,half,true,false,8,4,false>");
  CHECK(contains(vertexOn(ipu2().with({{"convUnitsHalfHalf", 0}})), "HorizontalMac"));
}

TEST_CASE("Memory that is short gives a warning, or says by how much", "[machines]") {
  const Plan plan =
      plannerWithTiles(16).plan({.operation = Matmul{512, 512, 512}, .memoryProportion = 0});
  CHECK(plan.warnings.size() == 1);
  CHECK(plan.tempBytesPerTile() <= 638976);

  const Error error = errorOf(
      [] { static_cast<void>(plannerWithTiles(1).plan({.operation = Matmul{4096, 4096, 4096}})); });
  CHECK(error.code() == ErrorCode::DoesNotFit);
  CHECK(mentions(error, "more than the 638976"));
}

TEST_CASE("Whether a partition is feasible is answered without an exception", "[machines]") {
  const Planner planner = plannerWithTiles(16);
  const Problem problem{.operation = Matmul{2048, 512, 512}};
  const planner::Partition best = planner.plan(problem).passes[0].partition;
  const auto objection = [&](const planner::Partition& partition) {
    const std::optional<Error> error = planner.whyInfeasible(problem, {partition});
    return error ? std::string(spelling(error->code())) + " " + error->field() : "none";
  };
  CHECK(objection(best) == "none");
  planner::Partition changed = best;
  changed.splits = {};
  CHECK(objection(changed) == "does-not-fit ");
  changed.splits = {.rows = 32};
  CHECK(objection(changed) == "bad-input splits");
  changed = best;
  changed.serialRows = 0;
  CHECK(objection(changed) == "bad-input serialRows");
}

TEST_CASE("Only training pays for channels that are not whole grains", "[machines]") {
  const auto rearrangement = [](Pass pass, std::uint64_t k, std::uint64_t n) {
    const Problem problem{.operation = Matmul{256, k, n}, .passes = {pass}};
    return plannerWithTiles(1).plan(problem).phases().rearrangement;
  };
  // Halves are exchanged at 4 bytes a cycle, and copied one by one at 2.
  const auto exchanged = [](std::uint64_t halves) { return halves / 2; };
  const auto regrouped = [&](std::uint64_t halves) { return exchanged(halves) + halves; };
  CHECK(rearrangement(Pass::Forward, 100, 64) == 0);
  CHECK(rearrangement(Pass::Backward, 64, 96) == regrouped(64UL * 96));
  CHECK(rearrangement(Pass::Backward, 64, 104) == regrouped(64UL * 104 + (64UL + 256) * 104));
  CHECK(rearrangement(Pass::Update, 96, 64) == regrouped(256UL * (96 + 64)) + exchanged(96UL * 64));
  CHECK(rearrangement(Pass::Update, 104, 64) ==
        regrouped(256UL * (104 + 64)) + exchanged(104UL * 64) + 2UL * 104 * 64);
}

TEST_CASE("A pass costs the same alone as among others", "[machines]") {
  Problem problem{.operation = Matmul{8, 100, 200}, .passes = trainingPasses()};
  const Plan together = plannerWithTiles(8).plan(problem);
  for (const planner::PassPlan& pass : together.passes) {
    problem.passes = {pass.pass};
    CHECK(plannerWithTiles(8).plan(problem).cycles() == pass.cycles());
  }
}

TEST_CASE("A bad problem names its key", "[machines]") {
  const auto [arguments, key] = GENERATE(table<std::string, std::string>(
      {{"matmul m=0 k=1 n=1", "m"},
       {"matmul m=1 k=-4 n=1", "k"},
       {"matmul m=1 k=1", "n"},
       {"matmul m=1 k=1 n=1 kernel=3", "kernel"},
       {"matmul m=1 k=1 n=1 type=quarter", "type"},
       {"matmul m=1 k=1 n=1 type=int", "type"},
       {"matmul m=1 k=1 n=1 type=float partialsType=half", "partialsType"},
       {"matmul m=1 k=1 n=1 memoryProportion=60", "memoryProportion"},
       {"matmul m=1 k=1 n=1 passes=forward,sideways", "passes"},
       {"matmul m=1 k=1 n=1 --target a100", "target"},
       {"conv field=4,4 kernel=5,3 inChannels=1 outChannels=1", "kernel"},
       {"conv field=4,4 kernel=3 stride=1,0 inChannels=1 outChannels=1", "stride"},
       {"conv field=4x4 kernel=3 dilation=[1] inChannels=1 outChannels=1", "dilation"},
       {"conv field=4,4,4,4 kernel=1 inChannels=1 outChannels=1", "field"},
       {"conv field=4 kernel=1 groups=2 inChannels=4 outChannels=3", "outChannels"}}));
  const Outcome outcome = shell("vcost plan " + arguments + " --json");
  INFO(arguments << ": " << outcome.out);
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.out, "\"field\":\"" + key + '"'));
}

TEST_CASE("What a search's poll throws ends it", "[machines]") {
  int calls = 0;
  const std::function<void()> poll = [&] {
    if (++calls == 3) {
      throw Error(ErrorCode::Limit, "too late");
    }
  };
  const planner::Planner planner(builtins(), ipu2());
  const auto search = [&] {
    static_cast<void>(planner.plan({planner::Matmul{512, 512, 512}}, {.poll = &poll}));
  };
  CHECK(mentions(errorOf(search), "too late"));
  CHECK(calls == 3);
}

TEST_CASE("A saved plan is costed again, on any target that can run it", "[machines]") {
  const TemporaryFolder folder;
  const Outcome planned =
      shell(folder, "vcost plan conv field=14,14 kernel=3 inChannels=64 outChannels=64 "
                    "partialsType=half passes=forward,update --set tiles=64 -o plan.json --json");
  CHECK(shell(folder, "vcost plan cost plan.json --set tiles=64 --json").out == planned.out);
  CHECK(
      shell(folder, "vcost plan cost plan.json --set tiles=64 --set exchangeBytesPerCycle=8 --json")
          .out != planned.out);
  CHECK(contains(shell(folder, "vcost plan cost plan.json --set tiles=8").err, "tiles, but"));
  CHECK(contains(shell(folder, "vcost plan cost plan.json --target ipu1").err, "ipu1 cannot run"));
}

} // namespace
} // namespace vcost::testing
