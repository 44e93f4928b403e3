#pragma once

// Which tensors stay in a machine's on-chip memory, as a compiler would choose.

#include "work/memory.hpp"

namespace vcost::model {

class OnChipPlacement {
public:
  /// What one run of a task reads and writes.
  struct Traffic {
    Count all = 0;
    Count resident = 0;
    /// Of the rest, the weights, which can be fetched ahead.
    Count weights = 0;
  };

  /// It refers to the tasks.
  OnChipPlacement(const Tasks& tasks, Count capacity, CacheCopies copies);

  [[nodiscard]] Traffic trafficOf(const Task& task) const;
  /// What the resident tensors leave while a task runs.
  [[nodiscard]] Count freeAt(std::size_t task) const { return chosen_.free.at(task); }

private:
  struct Candidate {
    TensorId root;
    Count bytes;
    Life life;
    double saved; ///< The traffic that keeping it spares.
  };
  struct Choice {
    std::vector<bool> isResident;
    std::vector<Count> free;
    double saved = 0;

    /// Each in turn, if it fits for all of its life.
    void keep(std::span<const Candidate> candidates);
  };

  const Tasks* tasks_;
  Choice chosen_;
};

} // namespace vcost::model
