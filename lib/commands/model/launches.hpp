#pragma once

// The forms of a timeline.

#include "commands/model/listings.hpp"
#include "io/json_writer.hpp"

namespace vcost::commands {

[[nodiscard]] Listing launchesListing(const model::NetworkCost& cost);
/// The members "launches" and "loops".
void writeLaunches(io::JsonWriter& json, const model::NetworkCost& cost);
/// A row for each launch on each target.
[[nodiscard]] std::string launchesCsv(Costs costs);

/// A Chrome trace, with a process for each report on each target, and a track for each stream.
[[nodiscard]] std::string launchesTrace(std::initializer_list<const NetworkReport*> reports);

} // namespace vcost::commands
