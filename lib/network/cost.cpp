#include "io/json_writer.hpp"
#include "io/target_file.hpp"
#include "network/generation.hpp"
#include "network/misfit.hpp"
#include "network/request_series.hpp"
#include "network/server.hpp"
#include "network/training.hpp"
#include "network/workload.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <array>
#include <deque>
#include <mutex>

namespace vcost::model {
namespace {

NetworkCost advised(const CostOptions& options,
                    const std::function<NetworkCost(const CostOptions&)>& train) {
  NetworkCost cost = train(options);
  if (!cost.memory.fits()) {
    adviseOnTraining(cost, options, train);
  }
  return cost;
}

NetworkCost costValid(const Network& network, Machine& machine, const CostOptions& options) {
  if (options.training) {
    return advised(options,
                   [&](const CostOptions& tried) { return costTraining(network, machine, tried); });
  }
  const Setting setting(machine, options, network.runtime);
  Compiled compiled(network, setting, options.devices);
  const Priced priced(compiled, setting);
  std::array phases{Phase(priced)};
  NetworkCost cost = costWorkload(phases, std::move(compiled.layers), setting,
                                  setting.precision.tensors.value_or(Element::F32));
  if (!cost.memory.fits()) {
    const std::optional<Hint> stages = cost.memory.oversizedLayer.empty()
                                           ? stagesThatFit(network, setting, cost.memory.capacity)
                                           : std::nullopt;
    warnOfMisfit(cost, stages ? spell({*stages, " would fit"}, options.speller) : "");
  }
  return cost;
}

/// With the batch that a replica runs at once.
std::pair<NetworkCost, Count> costServing(const Generator& generator) {
  const Request& request = generator.request();
  if (const std::optional<std::uint64_t> clients = request.concurrency) {
    if (request.batch != 1) {
      refuseOption("batch", "is a fixed batch, so it cannot be given with a concurrency");
    }
    checkCount("concurrency", clients == Request::kMostThatFit ? 1 : *clients);
    Server server(generator);
    const Count all = clients == Request::kMostThatFit ? server.mostClients() : *clients;
    const Count batch = server.batchFor(all);
    return {std::move(server).cost(all), batch};
  }
  const std::uint64_t replicas = generator.setting().options->replicas;
  if (request.batch % replicas != 0) {
    refuseOption("replicas", fmt::format("is {}, which does not divide the batch of {}", replicas,
                                         request.batch));
  }
  return {generator.cost(request.batch / replicas), request.batch / replicas};
}

/// Rewords an overflow, which in a language model means that the request is too large.
NetworkCost countable(const std::function<NetworkCost()>& costRequest) {
  try {
    NetworkCost cost = costRequest();
    static_cast<void>(cost.shareOfPeak()); // It adds up the largest counts.
    return cost;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::Overflow) {
      throw;
    }
    throw tooManyFlops();
  }
}

NetworkCost costGeneration(const LanguageModel& model, const Request& request, Machine& machine,
                           const CostOptions& options) {
  return countable([&] {
    if (options.training) {
      return advised(options, [&](const CostOptions& tried) {
        return costTraining(model, request, machine, tried);
      });
    }
    DecoderPasses passes(model, request, machine, options);
    const Generator generator(passes, request, options);
    auto [cost, batch] = costServing(generator);
    if (!cost.memory.fits()) {
      generator.advise(cost, batch);
    }
    return std::move(cost);
  });
}

} // namespace

RequestSeries::RequestSeries(const LanguageModel& model, const Registry& registry,
                             const Target& target)
    : model_(&model), machine_(machineFor(registry, target)) {}

RequestSeries::~RequestSeries() = default;

NetworkCost RequestSeries::costOf(const Request& request, const CostOptions& options) {
  return countable([&] {
    if (options.training) {
      return costTraining(*model_, request, *machine_, options);
    }
    if (!passes_) {
      passes_ = std::make_unique<DecoderPasses>(*model_, request, *machine_, options);
    }
    return costServing(Generator(*passes_, request, options)).first;
  });
}

NetworkCost costOf(const Network& network, const Registry& registry, const Target& target,
                   const CostOptions& options) {
  verify(network, registry);
  return costValid(network, *machineFor(registry, target), options);
}

NetworkCost costOf(const Graph& graph, const Registry& registry, const Target& target,
                   const CostOptions& options) {
  return costValid(graph.network(), *machineFor(registry, target), options);
}

NetworkCost costOf(const LanguageModel& model, const Request& request, const Registry& registry,
                   const Target& target, const CostOptions& options) {
  return costGeneration(model, request, *machineFor(registry, target), options);
}

struct Coster::Kept {
  std::unique_ptr<Machine> machine;
  std::mutex turn{};
};

struct Coster::State {
  explicit State(Registry copy) : registry(std::move(copy)) {}

  std::shared_ptr<Kept> keptFor(const Target& target) {
    constexpr std::size_t kMostTargets = 8;
    std::string keys = io::jsonLine([&](io::JsonWriter& json) { io::writeTarget(json, target); });
    const std::scoped_lock lock(turn);
    for (const auto& [known, kept] : latest) {
      if (known == keys) {
        return kept;
      }
    }
    if (latest.size() == kMostTargets) {
      latest.pop_front();
    }
    auto kept = std::make_shared<Kept>();
    kept->machine = machineFor(registry, target);
    return latest.emplace_back(std::move(keys), std::move(kept)).second;
  }

  Registry registry;
  std::mutex turn;
  /// Each under all the keys of its target, oldest first.
  std::deque<std::pair<std::string, std::shared_ptr<Kept>>> latest;
};

Coster::Coster(const Registry& registry, const Target& target)
    : state_(std::make_shared<State>(registry)), kept_(state_->keptFor(target)) {}

Coster Coster::on(const Target& target) const {
  Coster other = *this;
  other.kept_ = state_->keptFor(target);
  return other;
}

const Registry& Coster::registry() const { return state_->registry; }

NetworkCost Coster::costOf(const Network& network, const CostOptions& options) const {
  verify(network, registry());
  const std::scoped_lock lock(kept_->turn);
  return costValid(network, *kept_->machine, options);
}

NetworkCost Coster::costOf(const Graph& graph, const CostOptions& options) const {
  const std::scoped_lock lock(kept_->turn);
  return costValid(graph.network(), *kept_->machine, options);
}

NetworkCost Coster::costOf(const LanguageModel& model, const Request& request,
                           const CostOptions& options) const {
  const std::scoped_lock lock(kept_->turn);
  return costGeneration(model, request, *kept_->machine, options);
}

} // namespace vcost::model
