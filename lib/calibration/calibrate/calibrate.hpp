#pragma once

// Estimators say which of the target's numbers they rest on (Explanation::tunables), and this fits
// those numbers to measurements. A set is the numbers whose keys differ only in their last word.

#include "calibration/error_statistics.hpp"
#include "calibration/measurements/measurements.hpp"

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace vcost::calibration {

/// A set with fewer rows is left as it is.
inline constexpr std::size_t kFewestRowsOfSet = 8;

/// What the keys of a number's set start with, such as "calibration.matmul16".
[[nodiscard]] inline std::string setOf(const Tunable& number) {
  return number.key.substr(0, number.key.rfind('.'));
}

/// What reports call a set or a number.
[[nodiscard]] inline std::string lastWordOf(const std::string& key) {
  return key.substr(key.rfind('.') + 1);
}

struct CalibrateOptions {
  /// The parts into which cross-validation cuts the rows; 0 skips it.
  std::size_t folds = 5;
  /// Start from each number's typical value, rather than from the one that the target has now.
  bool fresh = false;
  /// Hears how many fits are done, and how many there are.
  std::function<void(std::size_t, std::size_t)> onProgress{};
};

struct CalibratedSet {
  struct Number {
    std::string key;
    double prior = 0;
    double value = 0;
    bool isKept = false;    ///< The rows say too little of it, so it has its prior.
    bool isAtLimit = false; ///< The rows ask for a value beyond its range.
  };

  std::string key;                 ///< As `setOf` gives it.
  std::vector<std::size_t> rows{}; ///< Its own, as indices into all that were given.
  ErrorStatistics before;
  double slowdown = 1;      ///< The median of the measured times over those of the prior.
  ErrorStatistics fitted{}; ///< On the rows of the fit itself.
  /// On rows that were left out of the fit; nothing if there was no fit or no cross-validation.
  std::optional<ErrorStatistics> after{};
  std::vector<Number> numbers{}; ///< Empty if there were too few rows.
  bool isStopped = false; ///< Whether a number at its limit keeps the fit from covering any query.
};

struct Calibration {
  Target target; ///< With the fitted numbers, and the Coverage of each set.
  std::vector<CalibratedSet> sets{};
  std::vector<std::string> warnings{};
  std::vector<trace::Summary> traces{}; ///< Of the files that were profilers' traces.
};

/// Uses the rows that were measured on `target`. Throws BadInput if there are none, and names the
/// file and line of a row that cannot be estimated.
[[nodiscard]] Calibration calibrate(const Registry& registry, const Target& target,
                                    const std::vector<Measurement>& rows,
                                    const CalibrateOptions& options);

} // namespace vcost::calibration
