#pragma once

#include "io/target_chooser.hpp"
#include "vcost/message.hpp"
#include "vcost/plan_file.hpp"

namespace vcost::planner {

/// Costs a saved plan again. It warns if it cannot tell on which target the plan was made.
[[nodiscard]] PlanFile readPlanFile(io::Json saved, const Registry& registry,
                                    const io::TargetOverride& wanted, Speller speller = spellAsCpp);
[[nodiscard]] PlanFile readPlanFile(const std::string& path, const Registry& registry,
                                    const io::TargetOverride& wanted, Speller speller = spellAsCpp);

} // namespace vcost::planner
