#pragma once

#include "vcost/planner.hpp"

#include <string>

namespace vcost::commands {

[[nodiscard]] std::string planText(const planner::Planner& planner, const planner::Plan& plan);
[[nodiscard]] std::string planJson(const planner::Planner& planner, const planner::Plan& plan);
/// The same, laid out for people.
[[nodiscard]] std::string planFile(const planner::Planner& planner, const planner::Plan& plan);

} // namespace vcost::commands
