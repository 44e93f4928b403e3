#pragma once

#include "calibration/fit/fitter.hpp"
#include "io/target_chooser.hpp"

#include <functional>
#include <string>
#include <vector>

namespace vcost::commands {

struct FitRequest {
  /// The paths of the measurements; "-" is standard input.
  std::vector<std::string> files;
  /// Called at once for each column or row that is skipped, as that may be why the fit fails.
  std::function<void(const std::string&)> onLeftOut{};
  calibration::Progress onProgress{};
  /// More measurements, as a file would hold them.
  std::string text{};
};

[[nodiscard]] calibration::Fits fit(const FitRequest& request, const Registry& registry,
                                    io::TargetChooser& targets);

/// Each vertex's formula, its error and the range of what was varied.
[[nodiscard]] std::string fitsText(const calibration::Fits& fits);
/// An estimator file, on one line.
[[nodiscard]] std::string fitsJson(const calibration::Fits& fits);

} // namespace vcost::commands
