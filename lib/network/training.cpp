#include "network/training.hpp"

#include "network/generation.hpp"
#include "network/training_step.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace vcost::model {
namespace {

/// Of each replica.
Count microBatchesOf(Count batch, Count microBatch, const CostOptions& options,
                     std::span<const std::uint64_t> interleaves) {
  const Training training = options.training.value_or(Training());
  checkCount("batch", ceilDiv(batch, options.replicas).value());
  checkCount("microBatch", training.microBatch);
  std::ranges::for_each(interleaves, [](std::uint64_t each) { checkCount("interleave", each); });
  if (options.hostTransfers) {
    refuseOption("hostTransfers", "is for a forward pass, and not for training");
  }
  if (std::ranges::max(interleaves) != 1 && options.stages == 1) {
    refuseOption("interleave", "needs several stages");
  }
  if (batch % options.replicas != 0) {
    refuseOption("replicas", fmt::format("is {}, which does not divide the batch of {}",
                                         options.replicas, batch.value()));
  }
  // A last one that is short takes about as long.
  return ceilDiv(batch / options.replicas, microBatch);
}

void addRates(NetworkCost& cost, Count samples, Count microBatch, Count tokensOfSample) {
  if (cost.training) {
    // A last micro-batch that is short takes the time of a whole one, but does only its own work.
    if (const Count timed = microBatch * cost.copies; timed != samples) {
      cost.training->modelShareOfPeak *= samples.real() / timed.real();
      cost.copies = samples.value();
      std::ranges::for_each(cost.layers, [&](Layer& layer) { layer.macs /= microBatch.value(); });
    }
    cost.training->samplesPerSecond = samples.real() / cost.seconds();
    cost.training->tokensPerSecond = (samples * tokensOfSample).real() / cost.seconds();
    cost.training->tokensPerSecondPerDevice =
        cost.training->tokensPerSecond / Count(cost.allDevices()).real();
  }
}

} // namespace

NetworkCost costTraining(const Network& network, Machine& machine, const CostOptions& options) {
  const Setting setting(machine, options, network.runtime);
  const Training training = options.training.value_or(Training());
  if (training.microBatch != 1) {
    refuseOption(
        "microBatch",
        "is for a language model; any other graph is one micro-batch, with its own shapes");
  }
  if (options.replicas != 1 && network.mesh.contains("data")) {
    refuseOption("replicas", "makes the axis 'data', which the graph has already");
  }
  const auto given = std::ranges::find_if(network.inputs, [&](TensorId id) {
    const Tensor& input = network.tensor(id);
    return !input.constant && input.shape && !input.shape->empty();
  });
  const Count microBatch =
      given == network.inputs.end() ? 1 : max(1, network.tensor(*given).extents().front());
  const Count batch = training.batch.value_or((microBatch * options.replicas).value());
  const Count microBatches =
      microBatchesOf(training.batch ? batch : Count(options.replicas),
                     training.batch ? microBatch : 1, options, std::array{training.interleave});
  const MicroBatch micro(network, setting, {microBatches});
  NetworkCost cost = costStep(micro, TrainingStages(micro), training.interleave);
  addRates(cost, batch, microBatch, 0);
  return cost;
}

NetworkCost costTraining(const LanguageModel& model, const Request& request, Machine& machine,
                         const CostOptions& options) {
  const std::array interleaves{options.training.value_or(Training()).interleave};
  return std::move(costTraining(model, request, machine, options, interleaves).front());
}

std::vector<NetworkCost> costTraining(const LanguageModel& model, const Request& request,
                                      Machine& machine, const CostOptions& options,
                                      std::span<const std::uint64_t> interleaves) {
  Setting setting(machine, options, kUsualTrainer);
  checkCount("prompt", request.prompt);
  for (const auto& [option, isGiven] : {std::pair("concurrency", request.concurrency.has_value()),
                                        {"weightType", request.weightType.has_value()},
                                        {"cacheType", request.cacheType.has_value()},
                                        {"expertDevices", request.expertDevices != 1}}) {
    if (isGiven) {
      refuseOption(option, "is for serving, and not for training");
    }
  }
  transformer::Architecture trained = architectureOf(model, setting);
  bool isQuantised = !std::exchange(trained.schemes, {}).empty();
  for (transformer::Block& block : trained.blocks) {
    isQuantised = !std::exchange(block.schemes, {}).empty() || isQuantised;
  }
  if (isQuantised) {
    trained.warnings.emplace_back(
        "the checkpoint is quantised, but is trained with weights of the model's own type");
  }
  const Training training = options.training.value_or(Training());
  const Count batch = training.batch.value_or(request.batch);
  const Count microBatches =
      microBatchesOf(batch, max(1, training.microBatch), options, interleaves);
  if (training.microBatch > batch / options.replicas) {
    refuseOption("microBatch",
                 fmt::format("is {}, but a replica has only {} of the batch", training.microBatch,
                             (batch / options.replicas).value()));
  }
  const Network network = decoderGraph(trained, {.batch = training.microBatch,
                                                 .tokens = request.prompt,
                                                 .context = request.prompt,
                                                 .capacity = request.prompt,
                                                 .cache = trained.element,
                                                 .keepsOrder = options.stages != 1,
                                                 .devices = options.devices,
                                                 .trains = true});
  const MicroBatch microBatch(network, setting, {microBatches, trained.hasHead});
  const TrainingStages stages(microBatch);
  std::vector<NetworkCost> costs;
  for (const std::uint64_t interleave : interleaves) {
    NetworkCost& cost = costs.emplace_back(costStep(microBatch, stages, interleave));
    addDoubtsOfModel(cost, trained, request.prompt);
    addRates(cost, batch, training.microBatch, request.prompt);
  }
  return costs;
}

} // namespace vcost::model
