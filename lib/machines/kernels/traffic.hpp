#pragma once

#include "machines/kernels/describe.hpp"

namespace vcost::model {

/// What the tensors of a task say of the bytes that its kernels move.
struct TaskTensors {
  const Tasks* tasks;
  const Task* task;
  /// Whether the steps at hand are all of the task, so that its tensors are theirs.
  bool isWhole = true;

  [[nodiscard]] TaskTensors part() const { return {tasks, task, false}; }

  /// The widest type among its largest activations.
  [[nodiscard]] Element bulkType() const;

  /// No tensor counts for more than `most`, since a gather or an append touches only a part.
  [[nodiscard]] Count traffic(Count most) const;
  [[nodiscard]] ProductTraffic trafficOf(const work::Product& product, Element element) const;
  /// What a kernel reads and writes beyond its main operation's first `operands`, and
  /// `resultBytes`.
  [[nodiscard]] Count bytesBeyond(std::size_t operands, Count resultBytes) const;
};

} // namespace vcost::model
