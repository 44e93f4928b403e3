#pragma once

#include "commands/grid/grid.hpp"
#include "vcost/planner.hpp"

#include <string>

namespace vcost::commands {

inline constexpr std::size_t kMostPlansSwept = 10'000;

/// Plans of a "matmul" or a "conv". The axes of the grid are the keys of its problem.
struct PlanSweepRequest {
  std::string operation;
  Grid grid{};
  planner::SearchOptions options{};
  bool strict = false;
};

/// The problem that has these values, each under its own key.
[[nodiscard]] planner::Problem problemOf(std::string_view operation,
                                         std::span<const io::Json> values);

/// The axes and columns that `sweepPlans` will give. It plans nothing.
[[nodiscard]] Sweep outlinePlans(const PlanSweepRequest& request);
/// A point for which no plan fits has no figures, and gives a warning.
[[nodiscard]] Sweep sweepPlans(const Registry& registry, const PlanSweepRequest& request);

} // namespace vcost::commands
