#pragma once

#include <cstddef>
#include <functional>
#include <vector>

namespace vcost::calibration {

/// Gives the same number of residuals at every point, and no fewer than the point has coordinates.
using Residuals = std::function<std::vector<double>(const std::vector<double>&)>;

/// A point near the origin at which the sum of the squared residuals is least. A step of 1 in any
/// coordinate should be a large one.
[[nodiscard]] std::vector<double> leastSquaresPoint(const Residuals& residuals,
                                                    std::size_t coordinates);

} // namespace vcost::calibration
