#include "calibration/error_statistics.hpp"

#include <algorithm>
#include <cmath>

namespace vcost::calibration {
namespace {

double quantileOf(const std::vector<double>& sorted, double share) {
  const double rank = share * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(rank);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)],
                   rank - static_cast<double>(below));
}

} // namespace

ErrorStatistics summarise(std::vector<double> errors) {
  if (errors.empty()) {
    return {};
  }
  double sum = 0;
  for (double& error : errors) {
    sum += error;
    error = std::abs(error);
  }
  std::sort(errors.begin(), errors.end());
  return {.count = errors.size(),
          .median = quantileOf(errors, 0.5),
          .percentile90 = quantileOf(errors, 0.9),
          .worst = errors.back(),
          .bias = sum / static_cast<double>(errors.size())};
}

} // namespace vcost::calibration
