#pragma once

// What a report says of each layer, from the tasks and the launches that stand for it.

#include "vcost/model.hpp"
#include "work/tasks.hpp"

#include <span>

namespace vcost::model {

/// For a task that has none.
[[nodiscard]] std::string whyNoWork(const Rewriter& graph, const Task& task);

/// Fills in each layer's bytes and `partOf`, and why those that are free are.
void describeLayers(const Tasks& tasks, std::span<Layer> layers);

/// Adds the time of each launch, and its fidelity, to the layer that pays for it.
void chargeLaunches(const Timeline& timeline, std::span<Layer> layers);

/// "layers.4+3/" for four iterations of a loop of that name.
[[nodiscard]] std::string iterationsName(const Node& loop, Count first, Count iterations);

template <typename Map>
[[nodiscard]] planner::Phases mapPhases(planner::Phases phases, const Map& map) {
  using planner::Phases;
  for (const planner::Phase phase : {&Phases::compute, &Phases::exchange, &Phases::reduction,
                                     &Phases::rearrangement, &Phases::sync}) {
    phases.*phase = map(Count(phases.*phase)).value();
  }
  return phases;
}

/// The last layer before `end` that takes time, which pays for a barrier there.
[[nodiscard]] std::size_t payerBefore(std::span<const Layer> layers, std::size_t end);

/// Adds the same layer of another graph, which runs `times` over.
void addLayer(Layer& total, const Layer& part, Count times);

} // namespace vcost::model
