#include "frontends/transformer/architecture.hpp"
#include "network/searching.hpp"
#include "network/training.hpp"

#include <algorithm>

namespace vcost::model {
namespace {

/// Each interleave, split of the sequence and sharding.
std::vector<Training> variantsOf(const Trial& trial) {
  using enum Training::Shard;
  constexpr std::uint64_t kMostInterleaved = 16;
  const CostOptions& split = trial.options;
  const Search& search = *trial.search;
  const std::uint64_t layers = trial.model->architecture->blocks.size();
  const auto interleaves =
      divisorsOf(ceilDiv(layers, split.stages).value(),
                 split.stages == 1 ? 1 : std::min(kMostInterleaved, layers / split.stages));
  const auto splits = split.devices == 1 ? std::vector{false} : std::vector{false, true};
  const auto shards =
      split.replicas == 1 ? std::vector{None} : std::vector{None, Optimizer, Gradients, Weights};
  std::vector<Training> variants;
  Training training = split.training.value_or(Training());
  for (const std::uint64_t interleave : choices(search.interleave, interleaves)) {
    for (const bool splitsSequence : choices(search.sequenceParallel, splits)) {
      for (const Training::Shard shard : choices(search.shard, shards)) {
        training.interleave = interleave;
        training.sequenceParallel = splitsSequence;
        training.shard = shard;
        variants.push_back(training);
      }
    }
  }
  return variants;
}

/// With the least recomputation that fits, or else with the most.
Deployment recomputing(Trial trial, Training training) {
  using enum Training::Recompute;
  // A fused attention saves no scores.
  const auto all = trial.machine->habits().fusions.attention ? std::vector{None, All}
                                                             : std::vector{None, Attention, All};
  Deployment layout;
  for (const Training::Recompute recompute : choices(trial.search->recompute, all)) {
    training.recompute = recompute;
    trial.options.training = training;
    layout = deploymentOf(costTraining(*trial.model, trial.request, *trial.machine, trial.options),
                          trial);
    if (layout.memory.fits()) {
      break;
    }
  }
  return layout;
}

} // namespace

std::vector<Deployment> searchSteps(const Trial& trial, SearchResult& result) {
  constexpr std::uint64_t kLargestMicroBatch = 64;
  const std::uint64_t batch =
      trial.options.training.value_or(Training()).batch.value_or(trial.request.batch);
  const auto microBatches = choices(trial.search->microBatch,
                                    divisorsOf(batch / trial.options.replicas, kLargestMicroBatch));
  trial.machine->configure(trial.options, kUsualTrainer);
  std::vector<Deployment> misses;
  std::optional<Deployment> best;
  for (Training variant : variantsOf(trial)) {
    for (const std::uint64_t microBatch : microBatches) {
      variant.microBatch = microBatch;
      Deployment layout = recomputing(trial, variant);
      if (!layout.memory.fits()) {
        misses.push_back(std::move(layout));
        break;
      }
      if (!best || layout.seconds < best->seconds) {
        best = std::move(layout);
      }
    }
  }
  if (best) {
    result.layouts.push_back(std::move(*best));
  }
  return misses;
}

} // namespace vcost::model
