#pragma once

#include "vcost/planner.hpp"

#include <string>

namespace vcost::planner {

/// A partition on one line, without its vertex: "rows 23, out 64; swapped".
[[nodiscard]] std::string partitionText(const Partition& partition);

} // namespace vcost::planner
