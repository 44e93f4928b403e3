#pragma once

#include "io/json.hpp"
#include "io/json_writer.hpp"
#include "vcost/planner.hpp"

namespace vcost::planner {

void writePartition(io::JsonWriter& json, const Partition& partition);
void writePhases(io::JsonWriter& json, const Phases& phases);

/// Writes the members of a plan object, which is both a result and a saved plan.
void writePlan(io::JsonWriter& json, const Plan& plan, const Target& target);

/// Costs a saved plan again.
[[nodiscard]] Plan costSavedPlan(const Planner& planner, io::Json saved);

} // namespace vcost::planner
