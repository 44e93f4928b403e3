#include "support/testing.hpp"
#include "vcost/planner.hpp"

#include <algorithm>
#include <optional>
#include <random>

namespace vcost::testing {
namespace {

using planner::Convolution;
using planner::Matmul;
using planner::Partition;
using planner::Pass;
using planner::PassPlan;
using planner::Planner;
using planner::Problem;

/// Tries every partition that `Planner::cost` accepts, with none of the search's code.
class BruteForce {
public:
  BruteForce(const Planner& planner, const Problem& problem)
      : planner_(&planner), problem_(problem) {
    const std::string types = problem.partialsType == Type::Half ? "half,half" : "half,float";
    for (const std::string& family : builtins().families()) {
      for (const std::string& vertex : builtins().vertices(family)) {
        const bool convolves = vertex.starts_with("poplin::ConvPartial") &&
                               vertex.find('<' + types) != std::string::npos;
        if (convolves || vertex == "poplin::OuterProduct<half>") {
          tryVertex(vertex);
        }
      }
    }
    std::sort(cycles_.begin(), cycles_.end());
  }

  [[nodiscard]] const std::vector<std::uint64_t>& cycles() const { return cycles_; }

private:
  [[nodiscard]] std::optional<PassPlan> costed(const Partition& partition) const {
    if (planner_->whyInfeasible(problem_, {partition})) {
      return std::nullopt;
    }
    return planner_->cost(problem_, {partition}).passes.front();
  }

  void tryVertex(const std::string& vertex) {
    // The planner takes the limited vertices, with 64-bit loads and with stochastic rounding left
    // on.
    const bool isAmp =
        vertex.find("1x1Out") != std::string::npos || vertex.find("nx1") != std::string::npos;
    if (isAmp &&
        (vertex.find(",true,false,") == std::string::npos || !vertex.ends_with(",4,false>"))) {
      return;
    }
    for (const std::uint64_t grain : {1U, 2U, 4U, 8U, 16U}) {
      for (unsigned variant = 0; variant != 8; ++variant) {
        const bool expands = (variant & 2U) != 0;
        Partition partition{.vertex = vertex,
                            .inChannelGrain = grain,
                            .swapOperands = (variant & 1U) != 0,
                            .expandedDims = std::vector<std::uint64_t>(expands ? 1 : 0, 0),
                            .splits = {.field = std::vector<std::uint64_t>(variant / 4, 1)}};
        if (costed(partition)) {
          trySplits(partition, 0, planner_->target().ipu().tiles.value());
        }
      }
    }
  }

  void trySplits(Partition& partition, std::size_t axis, std::uint64_t tiles) {
    Partition::Splits& splits = partition.splits;
    const std::array ways{&splits.groups,     &splits.rows,        &splits.kernel,
                          &splits.inChannels, &splits.outChannels, splits.field.data()};
    if (axis == 5 + splits.field.size()) {
      trySerialSplits(partition);
      return;
    }
    for (*ways[axis] = tiles; *ways[axis] != 0; --*ways[axis]) {
      trySplits(partition, axis + 1, tiles / *ways[axis]);
    }
    *ways[axis] = 1;
  }

  bool keepIfItFits(const PassPlan& plan) {
    const bool fits = static_cast<double>(plan.tempBytesPerTile) <=
                      problem_.memoryProportion * planner_->target().ipu().bytesPerTile.real();
    cycles_.insert(cycles_.end(), fits ? 1 : 0, plan.cycles());
    return fits;
  }

  void trySerialSplits(const Partition& parallel) {
    if (const auto whole = costed(parallel); !whole || keepIfItFits(*whole)) {
      return;
    }
    for (const auto steps :
         {&Partition::serialInChannels, &Partition::serialOutChannels, &Partition::serialRows,
          &Partition::serialField, &Partition::serialGroups}) {
      Partition partition = parallel;
      for (std::optional<PassPlan> plan; ++(partition.*steps), (plan = costed(partition));) {
        if (keepIfItFits(*plan)) {
          break;
        }
      }
    }
  }

  const Planner* planner_;
  Problem problem_;
  std::vector<std::uint64_t> cycles_;
};

std::vector<std::uint64_t> rankedCycles(const planner::Plan& plan) {
  std::vector<std::uint64_t> cycles{plan.cycles()};
  for (const PassPlan& other : plan.runnersUp) {
    cycles.push_back(other.cycles());
  }
  return cycles;
}

TEST_CASE("The search finds the best plans that brute force does", "[machines]") {
  const Convolution strided{
      .batch = 2, .field = {21}, .kernel = {3}, .stride = {2}, .inChannels = 8, .outChannels = 24};
  const Problem problem = GENERATE_COPY(values<Problem>(
      {{.operation = Matmul{40, 70, 24}, .partialsType = Type::Float},
       {.operation = Matmul{64, 48, 48}, .partialsType = Type::Half, .memoryProportion = 0.006},
       {.operation = strided, .partialsType = Type::Float, .passes = {Pass::Backward}},
       {.operation =
            Convolution{
                .field = {30}, .kernel = {5}, .groups = 8, .inChannels = 8, .outChannels = 8},
        .partialsType = Type::Float}}));
  const Planner planner(builtins(), ipu2().with({{"tiles", 4}, {"exchangeSetupCycles", 0}}));
  std::vector<std::uint64_t> expected = BruteForce(planner, problem).cycles();
  REQUIRE(expected.size() > 10);
  expected.resize(10);
  CHECK(rankedCycles(planner.plan(problem, {.top = 10})) == expected);
}

TEST_CASE("The bounds never change a plan", "[machines]") {
  std::mt19937_64 random(Catch::rngSeed());
  const auto upTo = [&](std::uint64_t most) { return 1 + random() % most; };
  for (int i = 0; i != 40; ++i) {
    const std::uint64_t groups = upTo(2) == 1 ? 1 : upTo(12);
    Convolution conv{.batch = upTo(3),
                     .groups = groups,
                     .inChannels = groups * upTo(groups == 1 ? 70 : 2),
                     .outChannels = groups * upTo(groups == 1 ? 70 : 2)};
    for (std::uint64_t dims = upTo(3); dims != 0; --dims) {
      conv.field.push_back(6 + upTo(20));
      conv.kernel.push_back(upTo(4));
      conv.stride.push_back(upTo(3));
      conv.dilation.push_back(upTo(2));
      conv.inputDilation.push_back(upTo(4) / 4 + 1);
      conv.paddingLower.push_back(upTo(3) - 1);
    }
    const Type type = std::array{Type::Half, Type::Half, Type::Float, Type::Quarter}[upTo(4) - 1];
    const Problem problem{.operation = conv,
                          .type = type,
                          .partialsType = type == Type::Half && upTo(2) == 1 ? std::optional(type)
                                                                             : std::nullopt,
                          .memoryProportion = upTo(2) == 1 ? 0.6 : 0.02,
                          .passes = {static_cast<Pass>(upTo(3) - 1)}};
    const Planner planner(
        builtins(),
        Target::named("ipu21").with(
            {{"tiles", upTo(10)}, {"bytesPerTile", 1 << 24}, {"workerContexts", 3 + upTo(5)}}));
    const planner::Plan bounded = planner.plan(problem, {.top = 3});
    const planner::Plan exhaustive = planner.plan(problem, {.top = 3, .useBounds = false});
    INFO("problem " << i);
    CHECK(bounded.passes[0].partition == exhaustive.passes[0].partition);
    CHECK(rankedCycles(bounded) == rankedCycles(exhaustive));
  }
}

} // namespace
} // namespace vcost::testing
