#pragma once

#include "calibration/fit/regression.hpp"

#include <vector>

namespace vcost::calibration {

/// A few models with a maximum of two terms, from which to grow better ones. `sum` is the best
/// model without a maximum or steps; it shows which quantities matter.
[[nodiscard]] std::vector<Model> seedsOfMaxima(const Regression& regression, const Model& sum);

} // namespace vcost::calibration
