#include "vcost/planner.hpp"

#include "machines/ipu/planner/search.hpp"
#include "machines/ipu/planner/warnings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

namespace vcost::planner {
namespace {

constexpr std::size_t kMostPlansKept = 1000;

PassPlan passPlanOf(const Ranked& ranked, const Toolkit& toolkit, const IpuTarget& ipu) {
  const auto& [candidate, price] = ranked;
  const double macsAtPeak =
      ipu.tiles.real() * toolkit.peakMacs.real() * static_cast<double>(price.phases.total());
  return {.pass = candidate.problem->pass,
          .partition = partitionOf(candidate),
          .phases = price.phases,
          .flops = (2 * candidate.problem->macs).value(),
          .tempBytesPerTile = tempBytes(candidate, ipu).value(),
          .tiles = candidate.tiles().value(),
          .shareOfPeak = candidate.problem->macs.real() / macsAtPeak,
          .fidelity = price.fidelity};
}

Error sizeError(Pass pass, Count needed, const Target& target) {
  const Count tile = target.ipu().bytesPerTile;
  return {ErrorCode::DoesNotFit,
          fmt::format("the {} pass needs at least {} bytes of temporaries on a tile, {} more than "
                      "the {} that {} has",
                      spelling(pass), needed.value(), (needed - tile).value(), tile.value(),
                      target.name())};
}

void addPass(Plan& plan, const Ranked& chosen, const Toolkit& toolkit, const Registry& registry,
             const Target& target) {
  const PassPlan& pass = plan.passes.emplace_back(passPlanOf(chosen, toolkit, target.ipu()));
  for (std::string& warning :
       warningsAbout(chosen, pass, plan.problem, toolkit, registry, target)) {
    if (std::ranges::find(plan.warnings, warning) == plan.warnings.end()) {
      plan.warnings.push_back(std::move(warning));
    }
  }
}

using Given = std::variant<std::vector<Candidate>, Error>;

/// The candidates for the partition of each pass, or the first objection to one.
Given candidatesFor(const std::vector<Partition>& partitions,
                    const std::vector<PassProblem>& passes, const Toolkit& toolkit,
                    const Target& target) {
  if (partitions.size() != passes.size()) {
    return problemError("plans", fmt::format("has {} entries, but there are {} passes",
                                             partitions.size(), passes.size()));
  }
  std::vector<Candidate> candidates;
  for (std::size_t i = 0; i != passes.size(); ++i) {
    const auto found = candidateFor(partitions[i], passes[i], toolkit, target);
    if (const auto* error = std::get_if<Error>(&found)) {
      return *error;
    }
    candidates.push_back(std::get<Candidate>(found));
  }
  return candidates;
}

/// Makes it an objection too that a candidate does not fit a tile.
Given ifFitting(Given given, const Target& target) {
  if (const auto* candidates = std::get_if<std::vector<Candidate>>(&given)) {
    for (const Candidate& candidate : *candidates) {
      if (const Count bytes = tempBytes(candidate, target.ipu());
          bytes > target.ipu().bytesPerTile) {
        return sizeError(candidate.problem->pass, bytes, target);
      }
    }
  }
  return given;
}

std::vector<Candidate> orThrow(Given given) {
  if (const auto* error = std::get_if<Error>(&given)) {
    throw Error(*error);
  }
  return std::get<std::vector<Candidate>>(std::move(given));
}

} // namespace

/// Binds the vertices for some types when they are first needed.
class Planner::Toolkits {
public:
  explicit Toolkits(Registry registry) : registry_(std::move(registry)) {}

  [[nodiscard]] const Registry& registry() const { return registry_; }

  const Toolkit& of(Types types, const Target& target) {
    const std::lock_guard lock(mutex_);
    return byTypes_.try_emplace({types.input, types.partials}, registry_, target, types)
        .first->second;
  }

private:
  Registry registry_;
  std::mutex mutex_;
  std::map<std::pair<Type, Type>, Toolkit> byTypes_;
};

Planner::Planner(const Registry& registry, Target target)
    : toolkits_(std::make_shared<Toolkits>(registry)), target_(std::move(target)) {
  if (!target_.isIpu()) {
    throw Error(ErrorCode::WrongTarget,
                fmt::format("the planner splits work over tiles, and {} is not an IPU; estimate "
                            "a vertex such as gpu::Matmul or xla::Dot instead",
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
  const Toolkit& toolkit = toolkits_->of(passes.front().types, target_);
  Plan plan{problem};
  for (const PassProblem& pass : passes) {
    SearchResult found =
        search(pass, toolkit, ipu, {bytesAt(problem.memoryProportion, ipu)}, options);
    if (!found.best.empty()) {
      const auto cliff = found.isCramped
                             ? cliffWarning(found.best[0], problem, toolkit, ipu, options)
                             : std::nullopt;
      if (cliff) {
        plan.warnings.push_back(*cliff);
      }
    } else if (!found.isCramped) {
      rejectProblem("type", fmt::format("is {}, for which {} has too few conv units",
                                        spelling(problem.type), target_.name()));
    } else if (found.leastBytes > ipu.bytesPerTile) {
      throw sizeError(pass.pass, found.leastBytes, target_);
    } else {
      found = search(pass, toolkit, ipu, {ipu.bytesPerTile}, options);
    }
    addPass(plan, found.best[0], toolkit, toolkits_->registry(), target_);
    for (std::size_t i = 1; i != found.best.size(); ++i) {
      plan.runnersUp.push_back(passPlanOf(found.best[i], toolkit, ipu));
    }
  }
  return plan;
}

Plan Planner::cost(const Problem& problem, const std::vector<Partition>& partitions) const {
  const std::vector<PassProblem> passes = passesOf(problem, target_);
  const Toolkit& toolkit = toolkits_->of(passes.front().types, target_);
  Plan plan{problem};
  for (const Candidate& candidate :
       orThrow(ifFitting(candidatesFor(partitions, passes, toolkit, target_), target_))) {
    addPass(plan, {candidate, priceOf(candidate, toolkit, target_.ipu())}, toolkit,
            toolkits_->registry(), target_);
  }
  return plan;
}

std::optional<Error> Planner::whyInfeasible(const Problem& problem,
                                            const std::vector<Partition>& partitions) const {
  const std::vector<PassProblem> passes = passesOf(problem, target_);
  const Toolkit& toolkit = toolkits_->of(passes.front().types, target_);
  const Given given = ifFitting(candidatesFor(partitions, passes, toolkit, target_), target_);
  const auto* error = std::get_if<Error>(&given);
  return error == nullptr ? std::nullopt : std::optional(*error);
}

double Planner::peakFlopsPerSecond(Type type, std::optional<Type> partialsType) const {
  const Count macs = toolkits_->of(typesOf(type, partialsType, target_), target_).peakMacs;
  return 2 * macs.real() * target_.ipu().tiles.real() * target_.clockHz();
}

graph::Program Planner::lower(const Plan& plan, std::vector<Phase>* phases) const {
  const std::vector<PassProblem> passes = passesOf(plan.problem, target_);
  const Toolkit& toolkit = toolkits_->of(passes.front().types, target_);
  graph::Program program;
  for (const Candidate& candidate :
       orThrow(candidatesFor(plan.partitions(), passes, toolkit, target_))) {
    lowerInto(program, phases, candidate, toolkit, target_.ipu());
  }
  return program;
}

} // namespace vcost::planner
