#pragma once

#include "vcost/planner.hpp"

#include <string>

namespace vcost::commands {

[[nodiscard]] std::string planText(const planner::Plan& plan, const Target& target);
[[nodiscard]] std::string planJson(const planner::Plan& plan, const Target& target);

} // namespace vcost::commands
