#include "network/micro_batch.hpp"

namespace vcost::model {

MicroBatch::MicroBatch(const Network& network, const Setting& chosen, TrainedAs trained)
    : setting(&chosen), count(trained.microBatches),
      compiled(network, chosen, chosen.options->devices, trained),
      step(compiled.step.value_or(passes::TrainingStep())), priced(compiled, chosen),
      plain(priced.charges()), last(plain),
      limits(chosen.machine->limits(compiled.graph[step.parameters.front().weights].element)),
      memory(compiled, step, schedule()) {}

Itinerary MicroBatch::itineraryOf(std::vector<Span> spans, bool isPlain) const {
  const Runtime::HostTime& host = setting->machine->habits().host;
  return {std::move(spans),
          {.eachKernel = host.queuedKernel, .eachCollective = host.queuedCollective},
          isPlain};
}

MemoryUse MicroBatch::schedule() {
  Itinerary itinerary = itineraryOf(priced.whole().spans, true);
  static_cast<void>(priced.schedule(itinerary, plain));
  itinerary.isPlainMicroBatch = false;
  itinerary.measuresMemory = true;
  return {compiled.tasks, limits.memoryBytes, {}, priced.schedule(itinerary, last).occupancies};
}

} // namespace vcost::model
