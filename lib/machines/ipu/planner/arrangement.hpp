#pragma once

#include "machines/ipu/planner/convolution.hpp"

#include <vector>

namespace vcost::planner {

/// Every arrangement of `shape`, those with the fewest dimensions first.
[[nodiscard]] std::vector<Arrangement> arrangementsOf(const Shape& shape);

} // namespace vcost::planner
