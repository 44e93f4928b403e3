#pragma once

#include "vcost/planner.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace vcost::cli {

/// Reads words such as "m=512" and "field=56x56". A list needs no brackets.
[[nodiscard]] planner::Problem parseProblem(std::string_view operation,
                                            const std::vector<std::string>& assignments);

} // namespace vcost::cli
