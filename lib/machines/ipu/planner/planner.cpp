#include "vcost/planner.hpp"

#include "machines/ipu/planner/search.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <utility>

namespace vcost::planner {
namespace {

constexpr std::size_t kMostPlansKept = 1000;

Count allowedBytes(const Problem& problem, const IpuTarget& ipu) {
  return Count::floor(problem.memoryProportion * ipu.bytesPerTile.real());
}

PassPlan passPlanOf(const Candidate& candidate, const Price& price, const IpuTarget& ipu) {
  const Types& types = candidate.problem->types;
  const Count peakMacs = ipu.tiles * max(ipu.macsPerTileCycle(types.input, types.partials),
                                         ipu.vectorWidth(types.input));
  return {.pass = candidate.problem->pass,
          .partition = partitionOf(candidate),
          .phases = price.phases,
          .flops = (2 * candidate.problem->macs).value(),
          .tempBytesPerTile = tempBytes(candidate, ipu).value(),
          .tiles = candidate.tiles().value(),
          .shareOfPeak = candidate.problem->macs.real() /
                         (peakMacs.real() * static_cast<double>(price.phases.total())),
          .fidelity = price.fidelity};
}

[[noreturn]] void rejectSize(Pass pass, Count needed, const Target& target) {
  const Count tile = target.ipu().bytesPerTile;
  throw Error(
      ErrorCode::DoesNotFit,
      fmt::format("the {} pass needs at least {} bytes of temporaries on a tile, {} more than "
                  "the {} that {} has",
                  spelling(pass), needed.value(), (needed - tile).value(), tile.value(),
                  target.name()));
}

void addPass(Plan& plan, PassPlan pass, const IpuTarget& ipu) {
  if (pass.tempBytesPerTile > allowedBytes(plan.problem, ipu)) {
    plan.warnings.push_back(fmt::format(
        "the {} pass exceeds a memoryProportion of {}: its temporaries take {:.3f} of a tile",
        spelling(pass.pass), plan.problem.memoryProportion,
        static_cast<double>(pass.tempBytesPerTile) / ipu.bytesPerTile.real()));
  }
  plan.passes.push_back(std::move(pass));
}

/// Calls `visit(candidate, toolkit)` for the partition of each pass.
template <typename Visit>
void forEachGiven(const Registry& registry, const Target& target, const Problem& problem,
                  const std::vector<Partition>& partitions, const Visit& visit) {
  const std::vector<PassProblem> passes = passesOf(problem, target);
  if (partitions.size() != passes.size()) {
    rejectProblem("plans", fmt::format("has {} entries, but there are {} passes", partitions.size(),
                                       passes.size()));
  }
  const Toolkit toolkit(registry, target, passes.front().types);
  for (std::size_t i = 0; i != passes.size(); ++i) {
    const std::vector<Arrangement> arrangements = arrangementsOf(passes[i].shape);
    visit(candidateFor(partitions[i], passes[i], arrangements, toolkit, target), toolkit);
  }
}

} // namespace

Planner::Planner(const Registry& registry, Target target)
    : registry_(std::make_shared<const Registry>(registry)), target_(std::move(target)) {
  if (!target_.isIpu()) {
    throw Error(ErrorCode::WrongTarget,
                fmt::format("the planner splits work over tiles, and {} is not an IPU; estimate "
                            "xla::Dot instead",
                            target_.name()),
                "target");
  }
}

Plan Planner::plan(const Problem& problem, const SearchOptions& options) const {
  if (options.top == 0 || options.top > kMostPlansKept) {
    rejectProblem("top", fmt::format("must be from 1 to {}", kMostPlansKept));
  }
  const IpuTarget& ipu = target_.ipu();
  const std::vector<PassProblem> passes = passesOf(problem, target_);
  const Toolkit toolkit(*registry_, target_, passes.front().types);
  if (toolkit.methods.empty()) {
    rejectProblem("type", fmt::format("is {}, for which {} has too few conv units",
                                      spelling(problem.type), target_.name()));
  }
  Plan plan{problem};
  for (const PassProblem& pass : passes) {
    const std::vector<Arrangement> arrangements = arrangementsOf(pass.shape);
    SearchResult found =
        search(pass, arrangements, toolkit, ipu, allowedBytes(problem, ipu), options);
    if (found.best.empty()) {
      if (found.leastBytes > ipu.bytesPerTile) {
        rejectSize(pass.pass, found.leastBytes, target_);
      }
      found = search(pass, arrangements, toolkit, ipu, ipu.bytesPerTile, options);
    }
    addPass(plan, passPlanOf(found.best[0].candidate, found.best[0].price, ipu), ipu);
    for (std::size_t i = 1; i != found.best.size(); ++i) {
      plan.runnersUp.push_back(passPlanOf(found.best[i].candidate, found.best[i].price, ipu));
    }
  }
  return plan;
}

Plan Planner::cost(const Problem& problem, const std::vector<Partition>& partitions) const {
  const IpuTarget& ipu = target_.ipu();
  Plan plan{problem};
  forEachGiven(*registry_, target_, problem, partitions,
               [&](const Candidate& candidate, const Toolkit& toolkit) {
                 if (const Count bytes = tempBytes(candidate, ipu); bytes > ipu.bytesPerTile) {
                   rejectSize(candidate.problem->pass, bytes, target_);
                 }
                 addPass(plan, passPlanOf(candidate, priceOf(candidate, toolkit, ipu), ipu), ipu);
               });
  return plan;
}

graph::Program Planner::lower(const Plan& plan) const {
  std::vector<Partition> partitions;
  partitions.reserve(plan.passes.size());
  for (const PassPlan& pass : plan.passes) {
    partitions.push_back(pass.partition);
  }
  graph::Program program;
  forEachGiven(*registry_, target_, plan.problem, partitions,
               [&](const Candidate& candidate, const Toolkit& toolkit) {
                 lowerInto(program, candidate, toolkit, target_.ipu());
               });
  return program;
}

} // namespace vcost::planner
