#pragma once

#include "calibration/fit/model.hpp"

#include <vector>

namespace vcost::calibration {

// Both take at least two rows. Terms are chosen on the first rows, so the order should be random.

/// The best model that is found for `rows`. It has steps only if the rows show them.
[[nodiscard]] Model search(const Problem& problem, const RowNumbers& rows);

/// Models of other forms that fit `rows` about as well as `chosen`, with or without steps that the
/// rows cannot show.
[[nodiscard]] std::vector<Model> alternativesTo(const Model& chosen, const RowNumbers& rows);

} // namespace vcost::calibration
