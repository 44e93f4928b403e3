#pragma once

#include "io/json.hpp"
#include "io/json_writer.hpp"
#include "vcost/planner.hpp"

namespace vcost::query {

void writePhases(io::JsonWriter& json, const planner::Phases& phases);

/// Writes the members of a plan object, which is both a result and a saved plan.
void writePlan(io::JsonWriter& json, const planner::Planner& planner, const planner::Plan& plan);

/// Costs a saved plan again.
[[nodiscard]] planner::Plan costSavedPlan(const planner::Planner& planner, io::Json saved);

} // namespace vcost::query
