#pragma once

#include "calibration/measurements/measurements.hpp"

#include <span>
#include <vector>

namespace vcost::calibration {

/// A measurement with its vertex resolved.
struct Timing {
  VertexType vertex;
  const Measurement* measured;
};

/// Fits one set of a target's numbers. Each Tunable's `value` is its prior: where the search
/// starts, and what the number is drawn towards.
class SetFitter {
public:
  SetFitter(Target target, std::vector<Tunable> numbers);

  [[nodiscard]] std::vector<double> priors() const;
  /// The values that best explain `timings`. A few outliers move them little.
  [[nodiscard]] std::vector<double> fit(std::span<const Timing> timings) const;
  /// For each number, whether `timings` say more of it than its prior does, near `values`.
  [[nodiscard]] std::vector<bool> areDetermined(std::span<const Timing> timings,
                                                const std::vector<double>& values) const;

  /// As `relativeError` gives them.
  [[nodiscard]] std::vector<double> errors(std::span<const Timing> timings,
                                           const std::vector<double>& values) const;
  [[nodiscard]] Target targetWith(const std::vector<double>& values) const;
  /// Whether a number is at an end of its range, and most rows that depend on it want it beyond.
  [[nodiscard]] bool isAtLimit(std::span<const Timing> timings, const std::vector<double>& values,
                               std::size_t index) const;

private:
  [[nodiscard]] std::vector<double> fitWith(std::span<const Timing> timings,
                                            double priorWeight) const;
  [[nodiscard]] std::vector<double> valuesAt(const std::vector<double>& point) const;

  Target target_;
  std::vector<Tunable> numbers_;
};

} // namespace vcost::calibration
