#pragma once

#include "vcost/registry.hpp"
#include "vcost/target.hpp"

#include <map>
#include <string>

namespace vcost::commands {

/// The sets of numbers that `vcost calibrate` can fit for one machine, each with the machine that
/// it is borrowed from; an empty name if this one has its own.
using CalibratedSets = std::map<std::string, std::string>;

/// Finds them in the explanations of example queries, for each vertex in the kind's namespace.
[[nodiscard]] CalibratedSets calibratedSets(const Registry& registry, const Target& target);

/// "fitted (9 of 16 sets)", "rough (from b200)", or nothing if there are no sets.
[[nodiscard]] std::string calibrationSummary(const CalibratedSets& sets, const Target& target);

} // namespace vcost::commands
