#include "network/server.hpp"

#include <algorithm>
#include <cmath>

namespace vcost::model {
namespace {

/// TensorRT-LLM's default, which is the largest of the usual servers'.
constexpr Count kUsualLargestBatch = 2048;
constexpr Count kLargestBatch = 1U << 16U;

/// A step that reads a prompt holds up all the `groups` that move with it, but their prompts may
/// share one. Of `steps`, this gives how many one group's worth of prompts seem to fill.
double stallsAmong(double groups, double own, double steps) {
  const double all = groups * own;
  const double hit = -steps * std::expm1(-all / steps);
  return std::max(own, hit + ((all - hit) / groups));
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
  const NetworkCost cost = generator_->cost(probed, probed);
  const auto roomIn = [&](const Memory& memory) {
    const Count usable =
        Count::floor(Count(memory.capacity).real() * runtime_->serving.memoryShare);
    return memory.capacity == 0 || memory.cache == 0
               ? kLargestBatch
               : minusOrZero(usable, memory.total() - memory.cache) / ceilDiv(memory.cache, probed);
  };
  Count batch = min(kLargestBatch, roomIn(cost.memory));
  for (const Stage& stage : cost.stages) {
    batch = min(batch, roomIn(stage.memory));
  }
  return max(1, batch * options_->stages);
}

Count Server::mostClients() const {
  return min(room_, kUsualLargestBatch * options_->stages) * options_->replicas;
}

Server::Load Server::loadOf(Count clients) const {
  const Count running = min(room_, ceilDiv(clients, options_->replicas));
  const Count groups = min(running, options_->stages);
  const Count batch = ceilDiv(running, groups);
  const Count generate = generator_->request().generate;
  return {running, groups, batch, max(1, (batch + generate / 2) / generate)};
}

const NetworkCost& Server::roundFor(Count clients) {
  const Load load = loadOf(clients);
  const std::pair key(load.batch, load.promptsInStep);
  const auto known = rounds_.find(key);
  return known != rounds_.end()
             ? known->second
             : rounds_.emplace(key, generator_->cost(load.batch, load.promptsInStep)).first->second;
}

GenerationTimes Server::timesFor(Count clients) {
  const Load load = loadOf(clients);
  const NetworkCost& round = roundFor(clients);
  const Request& request = generator_->request();
  const GenerationTimes alone = round.generation.value_or(GenerationTimes());
  const double tokens = Count(request.generate).real();
  // The groups of a pipeline go at the pace of its slowest stage.
  double stretch = 1;
  for (const Stage& stage : round.stages) {
    stretch =
        std::max(stretch, (load.groups * stage.cycles).real() / max(1, round.cycles()).real());
  }
  // Replicas that share their experts take their steps together.
  const Count together = load.groups * ceilDiv(request.expertDevices, options_->devices);
  const double promptSteps = load.batch.real() / load.promptsInStep.real();
  const double prompt = stretch * alone.firstTokenSeconds / promptSteps;
  const double step = stretch * alone.secondsPerToken;
  const double stalls = stallsAmong(together.real(), promptSteps, tokens);

  // A request lives through its own prompt, one of every other's, and its steps.
  const double busy = (stalls * prompt) + ((tokens - 1) * step);
  const double interruptions = (1 - runtime_->serving.waitedPrompts) * (stalls - 1) * prompt;
  const double later = step + (tokens == 1 ? 0 : interruptions / (tokens - 1));
  const double waiting = (1e-6 * runtime_->host.request) +
                         (load.running == 1 ? 0 : runtime_->serving.waitedSteps * step);
  const double queued = ceilDiv(clients, options_->replicas).real() / load.running.real() * busy;
  const double latency = std::max(busy + waiting, queued);
  const double rate = latency == 0 ? 0 : clients.real() * tokens / latency;
  return {latency - ((tokens - 1) * later),
          later,
          rate,
          rate / Count(round.allDevices()).real(),
          later == 0 ? 0 : 1 / later,
          clients.value(),
          min(clients, load.running * options_->replicas).value()};
}

NetworkCost Server::cost(Count clients) && {
  const GenerationTimes times = timesFor(clients);
  const Load load = loadOf(clients);
  NetworkCost cost = std::move(rounds_.at({load.batch, load.promptsInStep}));
  const double later = Count(generator_->request().generate - 1).real() * times.secondsPerToken;
  cost.waitCycles =
      minusOrZero(Count::round((times.firstTokenSeconds + later) * cost.target.clockHz()),
                  cost.cycles())
          .value();
  cost.generation = times;
  if (!cost.memory.fits()) {
    generator_->advise(cost, load.batch);
  }
  return cost;
}

} // namespace vcost::model
