#pragma once

#include "work/graph.hpp"

#include <vector>

namespace vcost::model {

/// What the steps of a graph need in memory. It refers to the graph.
class MemoryUse {
public:
  /// `temporaries` has the bytes that the machine needs for each step.
  MemoryUse(const WorkGraph& graph, std::vector<Count> temporaries, Count capacity);

  /// Sums up the needs of some steps. A weight that several of them read counts once.
  class Tally {
  public:
    explicit Tally(const MemoryUse& use)
        : use_(&use), counted_(use.graph_->tensors.size()),
          memory_{.capacity = use.capacity_.value()} {}

    void add(std::size_t step);
    [[nodiscard]] const Memory& memory() const { return memory_; }

  private:
    void keep(DataId tensor);

    const MemoryUse* use_;
    std::vector<bool> counted_;
    Memory memory_;
  };

  /// The bytes of the activations that are alive at a step.
  [[nodiscard]] Count liveAt(std::size_t step) const { return live_.at(step); }
  /// Of all the steps.
  [[nodiscard]] Memory whole() const;

private:
  const WorkGraph* graph_;
  std::vector<Count> temporaries_;
  Count capacity_;
  std::vector<Count> live_;
};

/// Fills in the bytes before and after each source, before any steps are merged.
void measureCuts(WorkGraph& graph);

} // namespace vcost::model
