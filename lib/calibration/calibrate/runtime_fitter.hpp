#pragma once

// Fits a few numbers of a runtime to the times of whole networks.

#include "calibration/error_statistics.hpp"
#include "vcost/runtime.hpp"

#include <functional>
#include <optional>
#include <span>
#include <string>

namespace vcost::calibration {

struct TimedRun {
  /// Runs of one network are left out of a fit together.
  std::string network;
  std::string place; ///< For messages.
  double seconds = 0;
  std::function<double(const model::Runtime&)> estimate;
};

struct RuntimeFit {
  model::Runtime runtime;
  /// Those that were fitted.
  std::vector<std::string> keys{};
  ErrorStatistics before{};
  ErrorStatistics fitted{};
  /// With each network in turn left out of the fit, if there are several.
  std::optional<ErrorStatistics> leftOut{};
};

/// `keys` are as "efficiency.matmul". Without any, it fits each that bears on several runs. Throws
/// BadInput if the runs cannot tell.
[[nodiscard]] RuntimeFit fitRuntime(const model::Runtime& start, std::span<const TimedRun> runs,
                                    std::span<const std::string> keys);

} // namespace vcost::calibration
