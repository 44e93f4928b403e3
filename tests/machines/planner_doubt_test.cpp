// No plan is wrong in silence: not above the peak, not off a cliff, not deaf to a key.

#include "support/shell.hpp"
#include "vcost/graph.hpp"
#include "vcost/planner.hpp"

#include <algorithm>
#include <random>

namespace vcost::testing {
namespace {

using planner::Convolution;
using planner::Matmul;
using planner::Pass;
using planner::Plan;
using planner::Problem;

Plan planOn(const Settings& changes, const Problem& problem) {
  return planner::Planner(builtins(), ipu2().with(changes)).plan(problem);
}

class Draws {
public:
  explicit Draws(std::uint64_t seed) : random_(seed) {}

  template <typename T = std::uint64_t> T among(const std::vector<T>& choices) {
    return choices[random_() % choices.size()];
  }

  Target target() {
    const auto units = [&] { return among({0, 1, 4, 8, 12, 16, 64}); };
    return ipu2().with({{"tiles", among({1, 2, 5})},
                        {"bytesPerTile", 1U << 30U},
                        {"workerContexts", among({1, 2, 6, 16})},
                        {"dataPathWidth", among({64, 64, 128, 1024})},
                        {"convUnitsHalfHalf", units()},
                        {"convUnitsHalfFloat", units()},
                        {"convUnitsFloatFloat", units()},
                        {"convUnitsQuarterHalf", among({16, 32})},
                        {"convUnitMaxPipelineDepth", among({1, 2, 4, 6, 16, 64})},
                        {"convUnitCoeffLoadBytesPerCycle", among({16, 4096})},
                        {"exchangeBytesPerCycle", among({4, 4096})},
                        {"gatherCyclesPerByte", 0},
                        {"transposeCyclesPerByte", 0}});
  }

  Problem problem() {
    Problem drawn{.operation = Matmul{among({1, 2048}), among({1, 1024}), among({4, 256})},
                  .type = among<Type>({Type::Half, Type::Half, Type::Float, Type::Quarter}),
                  .passes = {among<Pass>({Pass::Forward, Pass::Backward, Pass::Update})}};
    if (drawn.type == Type::Half) {
      drawn.partialsType = among<Type>({Type::Half, Type::Float});
    }
    if (among({0, 1, 1}) == 1) {
      const std::uint64_t kernel = among({2, 4, 7});
      drawn.operation = Convolution{.batch = 64,
                                    .field = {among({1, 2, 200})},
                                    .kernel = {kernel},
                                    .stride = {among({1, 1, 2})},
                                    .paddingLower = {kernel - 1},
                                    .paddingUpper = {among({0, kernel - 1})},
                                    .inputDilation = {among({1, 1, 2, 4})},
                                    .groups = among({1, 1, 32, 128}),
                                    .inChannels = 128,
                                    .outChannels = 128};
    }
    return drawn;
  }

private:
  std::mt19937_64 random_;
};

TEST_CASE("On random targets, a plan stays below the peak and costs what its program does",
          "[machines]") {
  const std::uint64_t seed = GENERATE(range<std::uint64_t>(0, 300));
  CAPTURE(seed);
  Draws draws(seed);
  const planner::Planner planner(builtins(), draws.target());
  const Problem problem = draws.problem();
  const Plan plan = planner.plan(problem);
  CAPTURE(plan.passes[0].partition.vertex);
  // A unit multiplies 64 bits a cycle, but only one float. A tile without units has two vectors.
  const IpuTarget& ipu = planner.target().ipu();
  const Type partials =
      problem.partialsType.value_or(problem.type == Type::Float ? Type::Float : Type::Half);
  const Count perUnit = problem.type == Type::Float ? 1 : 8 / sizeOf(problem.type);
  const Count macs =
      max(ipu.convUnits(problem.type, partials) * perUnit, 2 * ipu.vectorWidth(problem.type));
  CHECK(plan.flops() <= 2 * macs * ipu.tiles * plan.phases().compute);
  CHECK(plan.shareOfPeak() <= 1);
  CHECK(graph::costOf(planner.lower(plan), builtins(), planner.target()).cycles == plan.cycles());
}

TEST_CASE("An estimator above the peak keeps its figure, and warns", "[machines]") {
  Registry registry = builtins();
  registry.addOverride({.name = "poplin::ConvPartial1x1Out",
                        .accepts = [](const Arguments& any) { return std::optional(any); },
                        .estimator = [](const Vertex&, const Target&) { return 1; }});
  const Plan plan = planner::Planner(registry, ipu2().with({{"tiles", 1}, {"bytesPerTile", 1e8}}))
                        .plan({.operation = Matmul{1024, 1024, 1024}});
  CHECK(plan.phases().compute == 1);
  CHECK_THAT(plan.warnings.at(0), Catch::Contains("faster than the peak"));
}

TEST_CASE("A vertex's warning reaches plans and programs, once", "[machines]") {
  const TemporaryFolder folder;
  static_cast<void>(
      folder.file("cast.json", R"({"version":1,"estimators":[{"vertex":"popops::Cast1D<float,half>",
                       "cycles":"7","fidelity":"placeholder"}]})"));
  const Outcome planned = shell(folder, "vcost plan matmul m=64 k=64 n=64 passes=forward,backward "
                                        "--set tiles=1 --estimators cast.json --program p.json");
  CHECK(contains(planned.err, "warning: popops::Cast1D<float,half>: the figure is a placeholder"));
  CHECK(planned.err.find("Cast1D") == planned.err.rfind("Cast1D"));
  CHECK(contains(planned.out, "placeholder"));
  CHECK(shell(folder, "vcost graph p.json --estimators cast.json").err == planned.err);
  CHECK(contains(shell(folder, "vcost graph p.json --estimators cast.json --json").out,
                 R"("warnings":["popops::Cast1D)"));
}

TEST_CASE("Conv units that no vertex uses give a warning", "[machines]") {
  const auto [units, used] =
      GENERATE(table<int, std::string>({{4, "0"}, {12, "8"}, {32, "16"}, {64, "16"}}));
  const Problem problem{.operation = Matmul{256, 256, 256}, .partialsType = Type::Half};
  const Plan plan = planOn({{"tiles", 8}, {"convUnitsHalfHalf", units}}, problem);
  REQUIRE(plan.warnings.size() == 1);
  CHECK(contains(plan.warnings[0], "'convUnitsHalfHalf'"));
  CHECK(contains(plan.warnings[0], "no effect above " + used));
}

TEST_CASE("Every key of an IPU changes a plan, or is said to have no effect", "[machines]") {
  const std::string command = "vcost plan matmul m=96 k=64 n=64 --set tiles=4 --json";
  const auto cyclesIn = [](const std::string& json) {
    const std::size_t start = json.find("\"cycles\":");
    return json.substr(start, json.find(',', start) - start);
  };
  const std::string usual = cyclesIn(shell(command).out);
  for (const Setting& setting : ipu2().settings()) {
    if (setting.kind == Setting::Kind::Text || setting.key == "clockHz" || setting.key == "tiles" ||
        setting.key == "bytesPerTile") {
      continue;
    }
    const std::string value =
        setting.kind == Setting::Kind::Boolean
            ? "true"
            : std::to_string(2 *
                             std::max<std::int64_t>(1, static_cast<std::int64_t>(setting.number)));
    const Outcome changed =
        shell(std::string(command).append(" --set ").append(setting.key).append("=").append(value));
    INFO(setting.key << ": " << changed.err);
    REQUIRE(changed.status == 0);
    CHECK((cyclesIn(changed.out) == usual) == contains(changed.err, "'" + setting.key + "'"));
  }
}

TEST_CASE("Large fields are taken in steps, at little cost", "[machines]") {
  const auto image = [](std::uint64_t batch, std::uint64_t side, std::uint64_t groups,
                        std::uint64_t inChannels, std::uint64_t outChannels) {
    return Convolution{.batch = batch,
                       .field = {side, side},
                       .kernel = {3, 3},
                       .paddingLower = {1, 1},
                       .paddingUpper = {1, 1},
                       .groups = groups,
                       .inChannels = inChannels,
                       .outChannels = outChannels};
  };
  // Each has too much for 0.6 of a tile, and too few channels to step over those.
  Problem problem = GENERATE_COPY(
      values<Problem>({{.operation = image(1, 216, 1, 64, 64), .passes = {Pass::Update}},
                       {.operation = image(2, 256, 4, 4, 28), .type = Type::Float}}));
  const Settings small{{"tiles", problem.type == Type::Float ? 46 : 64}};
  const Plan plan = planOn(small, problem);
  problem.memoryProportion = 1;
  CHECK(plan.cycles() < planOn(small, problem).cycles() * 11 / 10);
  CHECK(plan.warnings.empty());
}

TEST_CASE("A plan that memory slows twofold names the proportion that it needs", "[machines]") {
  Problem problem{.operation = Matmul{256, 256, 256}, .memoryProportion = 0.03};
  const Plan cramped = planOn({{"tiles", 8}}, problem);
  REQUIRE(cramped.warnings.size() == 1);
  const std::string& warning = cramped.warnings[0];
  problem.memoryProportion = std::stod(warning.substr(warning.rfind(' ')));
  const std::uint64_t cycles = planOn({{"tiles", 8}}, problem).cycles();
  CHECK(2 * cycles <= cramped.cycles());
  CHECK(contains(warning, "only " + std::to_string(cycles)));
  problem.memoryProportion -= 0.01;
  CHECK(2 * planOn({{"tiles", 8}}, problem).cycles() > cramped.cycles());
}

TEST_CASE("A transposed convolution whose outputs do not overlap costs what its matmul does",
          "[machines]") {
  const auto [side, kernel, stride] = GENERATE(
      table<std::uint64_t, std::uint64_t, std::uint64_t>({{1, 4, 1}, {1, 4, 2}, {7, 2, 2}}));
  const Plan conv =
      planOn({{"tiles", 32}}, {.operation = Convolution{.batch = 16,
                                                        .field = {side, side},
                                                        .kernel = {kernel, kernel},
                                                        .paddingLower = {kernel - 1, kernel - 1},
                                                        .paddingUpper = {kernel - 1, kernel - 1},
                                                        .inputDilation = {stride, stride},
                                                        .inChannels = 100,
                                                        .outChannels = 64}});
  const Plan matmul =
      planOn({{"tiles", 32}}, {.operation = Matmul{16 * side * side, 100, 64 * kernel * kernel}});
  CHECK(conv.cycles() == matmul.cycles());
  CHECK(conv.flops() == matmul.flops());
}

TEST_CASE("A convolution that cuts an image into patches costs what its matmul does",
          "[machines]") {
  const Pass pass = GENERATE(Pass::Forward, Pass::Backward, Pass::Update);
  const Convolution patches{.batch = 4,
                            .field = {64, 64},
                            .kernel = {8, 8},
                            .stride = {8, 8},
                            .inChannels = 16,
                            .outChannels = 96};
  CHECK(planOn({{"tiles", 16}}, {.operation = patches, .passes = {pass}}).cycles() ==
        planOn({{"tiles", 16}}, {.operation = Matmul{256, 1024, 96}, .passes = {pass}}).cycles());
}

} // namespace
} // namespace vcost::testing
