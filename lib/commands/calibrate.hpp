#pragma once

#include "calibration/calibrate/calibrate.hpp"
#include "io/json_writer.hpp"
#include "io/target_chooser.hpp"

#include <functional>
#include <string>
#include <vector>

namespace vcost::commands {

/// A fit whose median error is larger is refused: its timings are not of this machine.
inline constexpr double kMostPlausibleError = 0.5;

struct CalibrateRequest {
  /// The paths of the measurements; "-" is standard input.
  std::vector<std::string> files;
  /// Whether the card is the chooser's fallback. If not, it is the one that the first row names.
  bool isTargetGiven = true;
  calibration::CalibrateOptions options{};
  /// Called at once for each column or row that is skipped, as that may be why the fit fails.
  std::function<void(const std::string&)> onLeftOut{};
  /// More measurements, as a file would hold them.
  std::string text{};
};

/// Its warnings also say which sets were not fitted or not improved, and which rows beat the peak.
/// Throws BadInput if no numbers explain a set's rows.
[[nodiscard]] calibration::Calibration
calibrate(const CalibrateRequest& request, const Registry& registry, io::TargetChooser& targets);

/// Writes the member `name`, with the median and the 90th percentile.
void writeErrors(io::JsonWriter& json, std::string_view name,
                 const calibration::ErrorStatistics& errors);

/// The errors of each set before and after, and the numbers that kept their priors.
[[nodiscard]] std::string calibrationText(const calibration::Calibration& calibration);
/// The same with every number, on one line.
[[nodiscard]] std::string calibrationJson(const calibration::Calibration& calibration);

/// A target file. `source` says where the timings came from.
[[nodiscard]] std::string calibratedTargetFile(const calibration::Calibration& calibration,
                                               const std::string& source);

} // namespace vcost::commands
