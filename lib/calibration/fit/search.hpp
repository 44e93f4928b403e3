#pragma once

#include "calibration/fit/model.hpp"

namespace vcost::calibration {

/// The model of the best score that a stepwise search finds on `rows`, of which there are at least
/// two. Among very many, the first few hundred choose the terms, so they should be in random order.
[[nodiscard]] Model search(const Problem& problem, const RowNumbers& rows);

} // namespace vcost::calibration
