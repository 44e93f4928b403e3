#pragma once

#include "fit/estimator_file.hpp"
#include "query/measurements.hpp"

#include <string>
#include <vector>

namespace vcost::fitter {

struct Fits {
  /// One for each vertex, in the order of their first measurements.
  std::vector<fit::Entry> entries;
  std::vector<std::string> warnings;
};

/// Finds a formula for each measured vertex. One that `registry` has may get a correction of its
/// estimator. The same measurements always give the same formulas. Errors name the vertex or a
/// line.
[[nodiscard]] Fits fitMeasurements(const std::vector<query::Measurement>& measurements,
                                   const Registry& registry);

} // namespace vcost::fitter
