#pragma once

#include <cstddef>
#include <vector>

namespace vcost::calibration {

/// How far some estimates are from what was measured. Each figure is a fraction of the measurement.
struct ErrorStatistics {
  std::size_t count = 0;
  double median = 0; ///< Of the sizes of the errors, as are the next two.
  double percentile90 = 0;
  double worst = 0;
  double bias = 0; ///< The mean of the signed errors; below zero if the estimates are too low.
};

/// Below zero if the estimate is too low.
[[nodiscard]] inline double relativeError(double estimated, double measured) {
  return (estimated - measured) / measured;
}

/// Takes signed relative errors. A percentile is interpolated between the two errors around it.
[[nodiscard]] ErrorStatistics summarise(std::vector<double> errors);

} // namespace vcost::calibration
