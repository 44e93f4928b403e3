#pragma once

// What a report says of each layer, from the tasks and the launches that stand for it.

#include "vcost/model.hpp"
#include "work/tasks.hpp"

#include <span>

namespace vcost::model {

/// The figures of a Layer, without its names. They are cheap to copy and to add up.
struct Charge {
  Layer::Status status = Layer::Status::Free;
  Fidelity fidelity = Fidelity::Detailed;
  std::uint64_t macs = 0;
  std::uint64_t flops = 0;
  std::uint64_t bytes = 0;
  std::uint64_t tempBytes = 0;
  std::uint64_t bytesBefore = 0;
  planner::Phases phases{};
  Layer::Share prefill{};
  /// The layer's plan is these two together. The second tells of transfers and of the host.
  std::string_view plan{};
  std::string barriers{};

  [[nodiscard]] std::uint64_t cycles() const { return phases.total(); }
  /// Adds the same layer of another graph, which runs `times` over.
  void add(const Charge& part, Count times);
};

/// Gives each layer the figures of its charge.
void fillIn(std::span<Layer> layers, std::span<const Charge> charges);

/// Why a task has no work.
[[nodiscard]] std::string whyNoWork(const Rewriter& graph, const Task& task);

/// Counts the bytes of a layer's inputs, weights and outputs on one device.
class LayerBytes {
public:
  explicit LayerBytes(const Tasks& tasks);

  /// What one run of a task adds to them. A gather reads only a part of its table.
  [[nodiscard]] Count of(const Task& task) const;

private:
  /// Whether a tensor is read by a layer other than that which makes it.
  enum class Reach : std::uint8_t { Unread, Inside, Outside };

  [[nodiscard]] bool isMadeInLayerOf(const Task& task, TensorId id) const;

  const Tasks* tasks_;
  std::vector<Reach> reach_;
};

/// Fills in each layer's `partOf` and, as its plan, why one whose charge is free is so.
void describeLayers(const Tasks& tasks, std::span<Layer> layers, std::span<const Charge> charges);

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

/// Of some layers or charges, the last that takes time, which pays for a barrier after them.
template <typename Layers> [[nodiscard]] std::size_t lastPayer(const Layers& layers) {
  std::size_t payer = layers.size() - 1;
  while (payer != 0 && layers[payer].status != Layer::Status::Costed) {
    --payer;
  }
  return payer;
}

} // namespace vcost::model
