#pragma once

#include "vcost/registry.hpp"
#include "vcost/target.hpp"

#include <map>
#include <string>

namespace vcost::commands {

/// The sets of numbers that `vcost calibrate` can fit for one machine, each with what stands in for
/// it. That is empty if the machine has its own.
using CalibratedSets = std::map<std::string, std::string>;

/// Finds them by explaining examples of the vertices that are named after the target's kind.
[[nodiscard]] CalibratedSets calibratedSets(const Registry& registry, const Target& target);

/// "fitted (9 of 16 sets)", "rough (from b200)", or nothing if there are no sets.
[[nodiscard]] std::string calibrationSummary(const CalibratedSets& sets, const Target& target);

} // namespace vcost::commands
