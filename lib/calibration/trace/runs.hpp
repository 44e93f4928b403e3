#pragma once

#include "calibration/trace/events.hpp"

#include <vector>

namespace vcost::calibration::trace {

/// The kernels of one call of an operator.
struct Run {
  /// The operator, or else the run's one kernel: a collective that describes itself, or a kernel
  /// that has no operator.
  const Event* owner = nullptr;
  std::vector<const Event*> kernels{};
  bool isOverlapped = false; ///< By a kernel of another stream.

  [[nodiscard]] bool hasOperator() const { return owner != kernels.front(); }
  [[nodiscard]] double seconds() const;
  [[nodiscard]] const Event& longestKernel() const;
};

/// Every kernel is in exactly one run. A kernel is joined to its launch by their correlation, and
/// the launch to the operators around it by thread and time.
[[nodiscard]] std::vector<Run> runsOf(const Events& events);

} // namespace vcost::calibration::trace
