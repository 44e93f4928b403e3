#pragma once

#include "machines/machine.hpp"
#include "work/placement.hpp"

namespace vcost::model {

/// Follows a machine's on-chip memory through the tasks, in their order.
class OnChipMemory {
public:
  /// If it `prefetches`, weights come in while earlier kernels leave the memory's bus idle.
  OnChipMemory(const Tasks& tasks, Count capacity, CacheCopies copies, bool prefetches)
      : tasks_(&tasks), placement_(tasks, capacity, copies), prefetches_(prefetches) {}

  /// The shares of a task's bytes that stay on the chip, and that are there as it starts.
  struct Shares {
    double resident = 0;
    double ready = 0;
  };
  [[nodiscard]] Shares begin(const Task& task);
  /// The bus could have moved `idleBytes` more while the task ran.
  void end(const Task& task, Count idleBytes);

private:
  const Tasks* tasks_;
  OnChipPlacement placement_;
  bool prefetches_;
  Count fetchedAhead_ = 0;
  const Operation* loop_ = nullptr;
};

} // namespace vcost::model
