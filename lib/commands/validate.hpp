#pragma once

#include "calibration/validation.hpp"
#include "io/target_chooser.hpp"

#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace vcost::commands {

struct ValidateRequest {
  /// The paths of the measurements; "-" is standard input.
  std::vector<std::string> files;
  /// The largest error that passes, as a fraction of the measurement.
  double tolerance = std::numeric_limits<double>::infinity();
  /// Whether a placeholder counts as no estimate.
  bool strict = false;
  /// More measurements, as a file would hold them.
  std::string text{};
};

struct ValidateResult {
  calibration::Validation validation;
  /// Why the validation fails; empty if it passes.
  std::vector<std::string> errors{};
};

/// Reads "5" or "5%" as 0.05. Throws BadInput.
[[nodiscard]] double parseTolerance(std::string_view percent);

[[nodiscard]] ValidateResult validate(const ValidateRequest& request, const Registry& registry,
                                      io::TargetChooser& targets);

/// The errors of each family, then its worst cases. Failures and warnings are left to the caller.
[[nodiscard]] std::string validationText(const calibration::Validation& validation);
[[nodiscard]] std::string validationJson(const calibration::Validation& validation);
/// A plot of each estimate against its measurement.
[[nodiscard]] std::string validationSvg(const calibration::Validation& validation);

} // namespace vcost::commands
