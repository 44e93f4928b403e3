#pragma once

// What the measurements leave open about a formula. Each result is a warning.

#include "calibration/fit/model.hpp"

#include <optional>
#include <string>
#include <vector>

namespace vcost::calibration {

/// Where one of `alternatives` differs most from `chosen` between the measured points, if by much.
[[nodiscard]] std::optional<std::string> disagreement(const Model& chosen,
                                                      const std::vector<Model>& alternatives);

/// The fields of `chosen` that are collinear with another, so that either could be the cause.
[[nodiscard]] std::vector<std::string> inseparableFields(const Model& chosen);

} // namespace vcost::calibration
