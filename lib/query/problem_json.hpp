#pragma once

// Planning problems and plans as JSON. Failures throw BadInput and name the key.

#include "io/json.hpp"
#include "io/json_writer.hpp"
#include "vcost/planner.hpp"

#include <string>
#include <vector>

namespace vcost::query {

/// Also allows the keys that belong to a line of a batch: "target", "id", "expect" and "note".
[[nodiscard]] planner::Problem readProblem(io::Json json);

/// The JSON of a problem that is given as "key=value", where a list needs no brackets.
[[nodiscard]] std::string problemJsonFrom(std::string_view operation,
                                          const std::vector<std::string>& assignments);

void writePhases(io::JsonWriter& json, const planner::Phases& phases);

/// Writes the members of a plan object, which is both a result and a saved plan.
void writePlan(io::JsonWriter& json, const planner::Planner& planner, const planner::Plan& plan);

/// Costs a saved plan again.
[[nodiscard]] planner::Plan costSavedPlan(const planner::Planner& planner, io::Json saved);

} // namespace vcost::query
