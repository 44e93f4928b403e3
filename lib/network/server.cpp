#include "network/server.hpp"

#include <algorithm>
#include <cmath>

namespace vcost::model {
namespace {

/// TensorRT-LLM's default, which is the largest of the usual servers'.
constexpr Count kUsualLargestBatch = 2048;
constexpr Count kLargestBatch = 1U << 16U;

/// A step that reads a prompt holds up all that move with it, but the prompts of different groups
/// may share one. This gives how many of `steps` have any of `prompts`, which come at random.
double stepsHit(double prompts, double steps) { return -steps * std::expm1(-prompts / steps); }

GenerationTimes withRates(double first, double later, double tokens, Count clients, Count running) {
  const double latency = first + ((tokens - 1) * later);
  return {.firstTokenSeconds = first,
          .secondsPerToken = later,
          .tokensPerSecond = latency == 0 ? 0 : clients.real() * tokens / latency,
          .tokensPerSecondPerUser = later == 0 ? 0 : 1 / later,
          .concurrency = clients.value(),
          .running = running.value(),
          .requestSeconds = latency};
}

} // namespace

Server::Server(const Generator& generator)
    : generator_(&generator), runtime_(&generator.setting().machine->habits()),
      options_(generator.setting().options), room_(roomInMemory()) {
  // Each step admits a chunk of prompts at most, and a request lasts for `generate` steps.
  if (const Count chunk = runtime_->promptChunk; chunk != 0) {
    const Request& request = generator.request();
    room_ = min(room_, (1 + chunk * request.generate / request.prompt) * options_->stages);
  }
}

/// The cache gets what is left beside the weights and the activations of a full chunk.
Count Server::roomInMemory() const {
  const Count probed = max(1, Count(runtime_->promptChunk) / generator_->request().prompt);
  const auto roomIn = [&](const Memory& memory, Count batch) {
    // Where the weights leave little, a server is set to keep less for itself.
    const Count left = minusOrZero(memory.capacity, memory.total() - memory.cache);
    const Count kept =
        Count::round(Count(memory.capacity).real() * (1 - runtime_->serving.memoryShare));
    return memory.capacity == 0 || memory.cache == 0
               ? kLargestBatch
               : (left - min(kept, left / 2)) / ceilDiv(memory.cache, batch);
  };
  const auto roomAt = [&](Count batch) {
    const NetworkCost cost = generator_->cost(batch, probed);
    Count room = min(kLargestBatch, roomIn(cost.memory, batch));
    for (const Stage& stage : cost.stages) {
      room = min(room, roomIn(stage.memory, batch));
    }
    return room;
  };
  Count batch = roomAt(probed);
  // A full pipeline is cut in other places than a nearly empty one.
  if (options_->stages != 1 && batch > probed) {
    batch = max(batch, roomAt(batch));
  }
  return max(1, batch * options_->stages);
}

Count Server::mostClients() const {
  return min(room_, kUsualLargestBatch * options_->stages) * options_->replicas;
}

Count Server::together() const {
  return ceilDiv(generator_->request().expertDevices, options_->devices);
}

Count Server::runningTogether(Count clients) const {
  return min(together() * room_, ceilDiv(clients * together(), options_->replicas));
}

Server::Load Server::loadOf(Count clients) const {
  const Count running = min(room_, ceilDiv(clients, options_->replicas));
  const Count groups = min(running, options_->stages);
  const Count batch = ceilDiv(running, groups);
  const Count generate = generator_->request().generate;
  const Count prompts = max(1, (batch + generate / 2) / generate);
  const double reads = runningTogether(clients).real() / (groups * prompts).real();
  const double steps =
      std::max({1.0, batch.real() / prompts.real(), stepsHit(reads, generate.real())});
  return {running, groups, batch, prompts,
          minusOrZero(together(), max(1, Count::round(reads / steps)))};
}

const NetworkCost& Server::roundFor(Count clients) {
  const Load load = loadOf(clients);
  const auto known = rounds_.find(load.key());
  return known != rounds_.end()
             ? known->second
             : rounds_
                   .emplace(load.key(),
                            generator_->cost(load.batch, load.promptsInStep, load.idleReplicas))
                   .first->second;
}

GenerationTimes Server::timesOfReplica(Count own, Count clients) {
  // Replicas that share their experts take their steps together, at the pace of the fullest.
  const Count paced = together() == 1 ? own * options_->replicas : clients;
  const Load load = loadOf(paced);
  const NetworkCost& round = roundFor(paced);
  const GenerationTimes alone = round.generation.value_or(GenerationTimes());
  const double tokens = Count(generator_->request().generate).real();
  // The groups of a pipeline go at the pace of its slowest stage.
  double stretch = 1;
  for (const Stage& stage : round.stages) {
    stretch =
        std::max(stretch, (load.groups * stage.cycles).real() / max(1, round.cycles()).real());
  }
  const double eachStep = load.promptsInStep.real();
  const double prompt = stretch * alone.firstTokenSeconds * eachStep / load.batch.real();
  const double step = stretch * alone.secondsPerToken;
  const Count running = min(own, room_);
  const Count beside = together() == 1 ? running : runningTogether(clients);
  const double stalls = std::max({1.0, ceilDiv(running, load.groups).real() / eachStep,
                                  stepsHit(beside.real() / eachStep, tokens)});

  // A request lives through its own prompt, one of every other's, and its steps.
  const double busy = (stalls * prompt) + ((tokens - 1) * step);
  const double interruptions = (1 - runtime_->serving.waitedPrompts) * (stalls - 1) * prompt;
  const double later = step + (tokens == 1 ? 0 : interruptions / (tokens - 1));
  const double waiting =
      (1e-6 * runtime_->host.request) + (beside == 1 ? 0 : runtime_->serving.waitedSteps * step);
  const double latency = std::max(busy + waiting, own.real() / running.real() * busy);
  return withRates(latency - ((tokens - 1) * later), later, tokens, own, running);
}

/// Some replicas may have one client more than the others. The means are over requests.
GenerationTimes Server::timesFor(Count clients) {
  const Count replicas = options_->replicas;
  double rate = 0;
  double first = 0;
  double later = 0;
  Count running;
  for (const auto& [own, count] : {std::pair(clients / replicas, replicas - clients % replicas),
                                   std::pair(clients / replicas + 1, clients % replicas)}) {
    if (own != 0 && count != 0) {
      const GenerationTimes each = timesOfReplica(own, clients);
      const double weight = count.real() * std::max(each.tokensPerSecond, 1e-300);
      rate += weight;
      first += weight * each.firstTokenSeconds;
      later += weight * each.secondsPerToken;
      running += count * each.running;
    }
  }
  GenerationTimes all = withRates(first / rate, later / rate,
                                  Count(generator_->request().generate).real(), clients, running);
  all.tokensPerSecondPerDevice = all.tokensPerSecond / Count(roundFor(clients).allDevices()).real();
  return all;
}

NetworkCost Server::cost(Count clients) && {
  const GenerationTimes times = timesFor(clients);
  NetworkCost cost = std::move(rounds_.at(loadOf(clients).key()));
  cost.copies = min(cost.copies, clients).value();
  cost.waitCycles =
      minusOrZero(Count::round(times.requestSeconds * cost.target.clockHz()), cost.cycles())
          .value();
  cost.generation = times;
  return cost;
}

} // namespace vcost::model
