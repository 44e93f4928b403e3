#pragma once

#include "calibration/error_statistics.hpp"
#include "calibration/measurements/measurements.hpp"

#include <cstddef>
#include <map>
#include <string>
#include <vector>

namespace vcost::calibration {

/// A measurement beside its estimate.
struct ValidatedCase {
  Measurement measured;
  Result estimated{};
  double error = 0; ///< As `relativeError` gives it.
};

struct FamilyAccuracy {
  ErrorStatistics errors;
  std::vector<std::string> modules; ///< Those that answered.
  std::vector<ValidatedCase> cases; ///< The worst first.
};

/// Every measurement is either among the cases of a family or among the failures.
struct Validation {
  struct Failure {
    Measurement measured;
    Error error;
  };

  std::map<std::string, FamilyAccuracy> families;
  ErrorStatistics overall;
  std::vector<Failure> failures;
  /// The warnings of the first few estimates that have any, each with its line.
  std::vector<std::string> warnings;
  std::vector<trace::Summary> traces; ///< Of the files that were profilers' traces.

  /// How many estimates are off by more than `tolerance`, a fraction of the measurement.
  [[nodiscard]] std::size_t countBeyond(double tolerance) const;
};

/// If `strict`, a placeholder is a failure.
[[nodiscard]] Validation validate(const Registry& registry, std::vector<Measurement> measurements,
                                  bool strict);

} // namespace vcost::calibration
