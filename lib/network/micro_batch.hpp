#pragma once

#include "network/training_memory.hpp"

namespace vcost::model {

/// One micro-batch of one replica, compiled and scheduled, forwards and backwards. Steps that
/// differ only in their interleave share it. It refers to the setting.
struct MicroBatch {
  MicroBatch(const Network& network, const Setting& chosen, TrainedAs trained);

  /// With the host's pace in training.
  [[nodiscard]] Itinerary itineraryOf(std::vector<Span> spans, bool isPlain) const;

  const Setting* setting;
  /// How many of them a step has.
  Count count;
  Compiled compiled;
  passes::TrainingStep step;
  Priced priced;
  /// With their times: without the exchanges that a step has once, and with them.
  std::vector<Charge> plain;
  std::vector<Charge> last;
  Machine::Limits limits;
  TrainingMemory memory;

private:
  /// It adds the times to `plain` and `last`, and gives the memory of the second.
  [[nodiscard]] MemoryUse schedule();
};

} // namespace vcost::model
