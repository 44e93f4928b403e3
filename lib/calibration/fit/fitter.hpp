#pragma once

#include "calibration/measurements/measurements.hpp"
#include "formula/estimator_file.hpp"

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace vcost::calibration {

struct Fits {
  /// One for each vertex, in the order of their first measurements.
  std::vector<formula::Entry> entries;
  std::vector<std::string> warnings;
};

/// Hears how many of all the searches are done.
using Progress = std::function<void(std::size_t done, std::size_t total)>;

/// Finds a formula for each measured vertex. One that `registry` has may get a correction of its
/// estimator. The search is deterministic. Errors name the vertex or a
/// line.
[[nodiscard]] Fits fitMeasurements(const std::vector<Measurement>& measurements,
                                   const Registry& registry, const Progress& progress = {});

} // namespace vcost::calibration
