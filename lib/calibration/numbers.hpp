#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace vcost::calibration {

/// Of at least one value.
[[nodiscard]] inline double medianOf(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

/// `number`, rounded to that many significant digits.
[[nodiscard]] inline double withDigits(double number, int digits) {
  if (!std::isnormal(number)) {
    return number;
  }
  // A power of ten is exact only with a positive exponent.
  const double places = digits - 1 - std::floor(std::log10(std::abs(number)));
  const double scale = std::pow(10, std::abs(places));
  return places < 0 ? std::round(number / scale) * scale : std::round(number * scale) / scale;
}

} // namespace vcost::calibration
