#pragma once

#include "vcost/planner.hpp"

#include <string>

namespace vcost::commands {

[[nodiscard]] std::string planText(const planner::Planner& planner, const planner::Plan& plan);

} // namespace vcost::commands
