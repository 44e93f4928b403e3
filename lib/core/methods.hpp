#pragma once

#include "core/declarations.hpp"
#include "vcost/method.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace vcost {

inline constexpr Category<planner::Method> kPlannerMethods{"planner method"};

/// The prefix of an error about a method.
[[nodiscard]] std::string methodContext(std::string_view name, std::string_view module);

/// The names of the fields that vary from block to block.
[[nodiscard]] std::vector<std::string> blockFieldNames(const planner::Method& method);

} // namespace vcost
