#pragma once

#include "calibration/fit/factors.hpp"
#include "calibration/measurements/measurements.hpp"

#include <optional>
#include <vector>

namespace vcost::calibration {

using Sample = std::vector<const Measurement*>;

/// The measurements of one vertex as columns. Repeats of one query make one row, and the rows are
/// shuffled, always in the same way.
struct Dataset {
  /// The median of each row's `repeats`.
  Column cycles;
  Columns repeats;

  /// The fields that every measurement has.
  FieldSpecs fields;
  /// Their values, or for a list its length, sum and maximum.
  std::vector<Quantity> quantities;
  /// The numbers of the target that shape a kernel.
  std::vector<Quantity> machine;
  /// The cycles of the present estimator, unless there is none or only a placeholder.
  std::optional<Quantity> builtin;
};

/// `present` is the vertex's estimator, if it has one. Errors name the vertex and a line.
[[nodiscard]] Dataset tabulate(const Sample& sample, const std::optional<VertexType>& present);

} // namespace vcost::calibration
