#pragma once

#include "vcost/model.hpp"
#include "work/tasks.hpp"

#include <algorithm>
#include <span>
#include <vector>

namespace vcost::model {

/// What a task needs beside its tensors, and the tasks that run while it does.
struct Occupancy {
  Count temporaries = 0;
  std::size_t first = 0;
  std::size_t last = 0;
};

/// The places at which a tensor is alive.
struct Life {
  std::size_t first = 0;
  std::size_t end = 0;
  bool isWritten = false;

  void read(std::size_t place) { end = std::max(end, place + 1); }
  void write(std::size_t place) {
    first = isWritten ? std::min(first, place) : place;
    isWritten = true;
  }
};

/// A device holds the states of `held` sequences, and those in the graph are of `inGraph`.
struct CacheCopies {
  Count held = 1;
  Count inGraph = 1;

  friend bool operator==(const CacheCopies&, const CacheCopies&) = default;
};

/// What the tasks of a graph need in memory. It refers to them.
class MemoryUse {
public:
  /// Without `occupancies`, the tasks run in turn and need no temporaries.
  MemoryUse(const Tasks& tasks, Count capacity, CacheCopies copies,
            std::vector<Occupancy> occupancies = {});

  /// Sums up the needs of some tasks. A weight that several of them read counts once.
  class Tally {
  public:
    explicit Tally(const MemoryUse& use)
        : use_(&use), counted_(use.tasks_->graph().tensorCount()),
          memory_{.capacity = use.capacity_.value()} {}

    void add(std::size_t task);
    /// Adds only a weight or a state.
    void keep(TensorId tensor);
    /// It leaves `peakLayer` out.
    [[nodiscard]] const Memory& memory() const { return memory_; }
    /// The parts of its weights and of its cache of which each iteration of a loop has its own.
    [[nodiscard]] std::pair<Count, Count> ofIterations() const { return ofIterations_; }
    /// With `peakLayer`.
    [[nodiscard]] Memory memory(std::span<const Layer> layers) const;

  private:
    /// Each iteration of `loop`, unless that is null, has its own.
    void count(const Tensor& stored, const Operation* loop);

    const MemoryUse* use_;
    std::vector<bool> counted_;
    Memory memory_;
    std::pair<Count, Count> ofIterations_;
    std::optional<std::size_t> peakSource_;
  };

  [[nodiscard]] const Tasks& tasks() const { return *tasks_; }
  /// The bytes of the activations that are alive during a task.
  [[nodiscard]] Count liveAt(std::size_t task) const { return live_.at(task); }
  [[nodiscard]] Count temporariesAt(std::size_t task) const {
    return occupancies_.at(task).temporaries;
  }
  [[nodiscard]] Life lifeOf(TensorId root) const { return lives_.at(root); }
  /// Of all the tasks.
  [[nodiscard]] Tally whole() const;

private:
  const Tasks* tasks_;
  Count capacity_;
  CacheCopies copies_;
  std::vector<Occupancy> occupancies_;
  std::vector<Life> lives_;
  std::vector<Count> live_;
};

/// Fills in the bytes before and after each layer. No pass may have merged operations yet.
void measureCuts(const Rewriter& graph, std::span<Layer> layers);

} // namespace vcost::model
