#pragma once

#include "machines/kernels/describe.hpp"

namespace vcost::model {

/// What the tensors of a task say of the bytes that its kernels move.
struct TaskTensors {
  const Tasks* tasks;
  const Task* task;
  /// Whether the steps at hand are all of the task, so that its tensors are theirs.
  bool isWhole = true;
  /// The element-wise arithmetic that shares a kernel with the step at hand.
  Extra fused{};

  [[nodiscard]] TaskTensors part() const { return {tasks, task, false}; }

  /// The widest type among its largest activations.
  [[nodiscard]] Element bulkType() const;

  /// No tensor counts for more than `most`, since a gather or an append touches only a part.
  [[nodiscard]] Count traffic(Count most) const;
  /// Its results, but for states, and perhaps its operands.
  [[nodiscard]] Count leastTraffic(bool readsAll) const;
  [[nodiscard]] ProductTraffic trafficOf(const work::Product& product, Element element) const;

private:
  /// An operand of its product, or the narrower tensor from which the kernel itself makes that.
  [[nodiscard]] TensorId asRead(TensorId operand) const;
  /// What a kernel reads and writes beyond its product's operands, and `resultBytes`.
  [[nodiscard]] Count bytesBeyond(Count resultBytes) const;
};

} // namespace vcost::model
