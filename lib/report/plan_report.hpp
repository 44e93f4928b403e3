#pragma once

#include "vcost/planner.hpp"

#include <string>

namespace vcost::report {

/// A partition on one line, without its vertex: "rows 23 x out 64; swapped".
[[nodiscard]] std::string partitionText(const planner::Partition& partition);

[[nodiscard]] std::string planText(const planner::Planner& planner, const planner::Plan& plan);

} // namespace vcost::report
