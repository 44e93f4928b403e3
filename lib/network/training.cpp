#include "network/training.hpp"

#include "network/generation.hpp"
#include "network/misfit.hpp"
#include "network/training_step.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::model {
namespace {

/// Of each replica.
Count microBatchesOf(Count batch, Count microBatch, const CostOptions& options) {
  const Training training = options.training.value_or(Training());
  checkCount("batch", ceilDiv(batch, options.replicas).value());
  checkCount("microBatch", training.microBatch);
  checkCount("interleave", training.interleave);
  if (options.hostTransfers) {
    refuseOption("hostTransfers", "is for a forward pass, and not for training");
  }
  if (training.interleave != 1 && options.stages == 1) {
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

/// A change of the options that spares memory. It says what it did, or nothing if it cannot.
using Saving = std::function<Message(CostOptions&, Training&)>;

/// Those that cost the least time come first.
std::vector<Saving> savings() {
  const auto sharding = [](Training::Shard shard, const char* name) -> Saving {
    return [=](const CostOptions& options, Training& training) {
      const bool helps = options.replicas != 1 && training.shard < shard;
      training.shard = helps ? shard : training.shard;
      return helps ? Message{Hint{"shard"}, name} : Message();
    };
  };
  return {[](const CostOptions& options, Training& training) {
            const bool helps =
                options.devices != 1 && !std::exchange(training.sequenceParallel, true);
            return helps ? Message{Hint{"sequenceParallel"}} : Message();
          },
          sharding(Training::Shard::Optimizer, " optimizer"),
          [](const CostOptions& /*options*/, Training& training) {
            const bool helps = std::exchange(training.microBatch, 1) != 1;
            return helps ? Message{Hint{.option = "microBatch", .count = 1}} : Message();
          },
          sharding(Training::Shard::Weights, " weights"),
          [](const CostOptions& /*options*/, Training& training) {
            constexpr auto kAll = Training::Recompute::All;
            return std::exchange(training.recompute, kAll) != kAll
                       ? Message{Hint{"recompute"}, " all"}
                       : Message();
          }};
}

/// Nothing if the network cannot be split so.
using FitTest = std::function<std::optional<bool>(const CostOptions&)>;

/// The fewest of the savings that fit, and if all do not, with more devices or stages.
Message remedyFor(const CostOptions& given, const FitTest& fits, bool widens) {
  const std::vector<Saving> all = savings();
  const auto applying = [&](CostOptions options, const std::vector<bool>& chosen, Message& said) {
    Training training = options.training.value_or(Training());
    for (std::size_t index = 0; index != all.size(); ++index) {
      if (const Message words = chosen[index] ? all[index](options, training) : Message();
          !words.empty()) {
        said.emplace_back(said.empty() ? "" : " ");
        said.insert(said.end(), words.begin(), words.end());
      }
    }
    options.training = training;
    return options;
  };
  const auto attempt = [&](const CostOptions& options, const std::vector<bool>& chosen) {
    Message ignored;
    return fits(applying(options, chosen, ignored));
  };
  constexpr std::uint64_t kUsualDomain = 8;
  std::vector<bool> chosen(all.size(), true);
  CostOptions options = given;
  while (attempt(options, chosen) != true) {
    // Recomputation can take more memory than it spares, where one run of it is most of a stage.
    if (const std::vector<bool> none(all.size()); attempt(options, none) == true) {
      chosen = none;
      break;
    }
    CostOptions larger = options;
    widens = widens && options.devices < kUsualDomain;
    (widens ? larger.devices : larger.stages) *= 2;
    if (attempt(larger, chosen).has_value()) {
      options = larger;
    } else if (!std::exchange(widens, false)) {
      return {};
    }
  }
  for (std::size_t index = all.size(); index-- != 0;) {
    chosen[index] = false;
    chosen[index] = attempt(options, chosen) != true;
  }
  Message said;
  if (options.devices != given.devices) {
    said.emplace_back(Hint{.option = "devices", .count = options.devices});
  }
  if (options.stages != given.stages) {
    said.emplace_back(Hint{.option = "stages", .count = options.stages});
  }
  static_cast<void>(applying(options, chosen, said));
  said.emplace_back(" would fit");
  return said;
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
  NetworkCost cost = costStep(network, setting,
                              {microBatchesOf(training.batch ? batch : Count(options.replicas),
                                              training.batch ? microBatch : 1, options)});
  addRates(cost, batch, microBatch, 0);
  return cost;
}

NetworkCost costTraining(const LanguageModel& model, const Request& request, Machine& machine,
                         const CostOptions& options) {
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
  const Count microBatches = microBatchesOf(batch, max(1, training.microBatch), options);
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
  NetworkCost cost = costStep(network, setting, {microBatches, trained.hasHead});
  addDoubtsOfModel(cost, trained, request.prompt);
  addRates(cost, batch, training.microBatch, request.prompt);
  return cost;
}

void adviseOnTraining(NetworkCost& cost, const CostOptions& options,
                      const std::function<NetworkCost(const CostOptions&)>& costWith) {
  CostOptions quiet = options;
  quiet.keepsLaunches = quiet.keepsGraphs = quiet.keepsPrograms = false;
  const auto fits = [&](const CostOptions& tried) -> std::optional<bool> {
    try {
      return costWith(tried).memory.fits();
    } catch (const Error& error) {
      if (error.code() != ErrorCode::BadInput && error.code() != ErrorCode::Limit) {
        throw;
      }
      return std::nullopt;
    }
  };
  // Tensor parallelism spares little but in a transformer.
  const bool isOfLanguage = cost.training && cost.training->tokensPerSecond != 0;
  warnOfMisfit(cost, cost.memory.oversizedLayer.empty()
                         ? spell(remedyFor(quiet, fits, isOfLanguage), options.speller)
                         : "");
}

} // namespace vcost::model
