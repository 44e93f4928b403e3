#include "frontends/transformer/architecture.hpp"
#include "network/searching.hpp"
#include "network/training.hpp"

#include <algorithm>
#include <map>

namespace vcost::model {
namespace {

std::vector<std::uint64_t> interleavesOf(const Trial& trial) {
  constexpr std::uint64_t kMostInterleaved = 16;
  const std::uint64_t stages = trial.options.stages;
  const std::uint64_t layers = trial.model->architecture->blocks.size();
  return choices(trial.search->interleave,
                 divisorsOf(ceilDiv(layers, stages).value(),
                            stages == 1 ? 1 : std::min(kMostInterleaved, layers / stages)));
}

/// Each split of the sequence and sharding.
std::vector<Training> variantsOf(const Trial& trial) {
  using enum Training::Shard;
  const CostOptions& split = trial.options;
  const bool maySplit = split.devices != 1 && trial.request.prompt % split.devices == 0;
  const auto splits = maySplit ? std::vector{false, true} : std::vector{false};
  const auto shards =
      split.replicas == 1 ? std::vector{None} : std::vector{None, Optimizer, Gradients, Weights};
  std::vector<Training> variants;
  Training training = split.training.value_or(Training());
  for (const bool splitsSequence : choices(trial.search->sequenceParallel, splits)) {
    for (const Training::Shard shard : choices(trial.search->shard, shards)) {
      training.sequenceParallel = splitsSequence;
      training.shard = shard;
      variants.push_back(training);
    }
  }
  return variants;
}

/// For each interleave, the layout with the least recomputation that fits, or else with the most.
std::map<std::uint64_t, Deployment> recomputing(Trial trial, Training training,
                                                std::vector<std::uint64_t> interleaves) {
  using enum Training::Recompute;
  // A fused attention saves no scores.
  const auto all = trial.machine->habits().fusions.attention ? std::vector{None, All}
                                                             : std::vector{None, Attention, All};
  std::map<std::uint64_t, Deployment> layouts;
  for (const Training::Recompute recompute : choices(trial.search->recompute, all)) {
    if (interleaves.empty()) {
      break;
    }
    training.recompute = recompute;
    trial.options.training = training;
    const std::vector<NetworkCost> costs =
        costTraining(*trial.model, trial.request, *trial.machine, trial.options, interleaves);
    for (std::size_t index = 0; index != costs.size(); ++index) {
      training.interleave = interleaves[index];
      trial.options.training = training;
      layouts[training.interleave] = deploymentOf(costs[index], trial);
    }
    std::erase_if(interleaves, [&](std::uint64_t each) { return layouts[each].memory.fits(); });
  }
  return layouts;
}

} // namespace

void searchSteps(const Trial& trial, Findings& found) {
  constexpr std::uint64_t kLargestMicroBatch = 64;
  const std::uint64_t batch =
      trial.options.training.value_or(Training()).batch.value_or(trial.request.batch);
  const auto microBatches = choices(trial.search->microBatch,
                                    divisorsOf(batch / trial.options.replicas, kLargestMicroBatch));
  trial.machine->configure(trial.options, kUsualTrainer);
  // Of equals, the one with the least interleave wins, and then the one that was tried first.
  std::multimap<std::uint64_t, Deployment> tried;
  for (Training variant : variantsOf(trial)) {
    // Once a micro-batch does not fit, no larger one will.
    std::vector<std::uint64_t> fitting = interleavesOf(trial);
    for (const std::uint64_t microBatch : microBatches) {
      variant.microBatch = microBatch;
      std::map<std::uint64_t, Deployment> layouts = recomputing(trial, variant, fitting);
      std::erase_if(fitting, [&](std::uint64_t each) { return !layouts[each].memory.fits(); });
      tried.merge(layouts);
    }
  }
  for (auto& [interleave, layout] : tried) {
    if (!layout.memory.fits()) {
      found.misses.push_back(std::move(layout));
    } else if (found.layouts.empty() || layout.seconds < found.layouts.front().seconds) {
      found.layouts = {std::move(layout)};
    }
  }
}

} // namespace vcost::model
