#pragma once

// What a user should know of a plan before trusting its cycles.

#include "machines/ipu/planner/search.hpp"

#include <optional>
#include <string>
#include <vector>

namespace vcost::planner {

/// The temporaries that a share of a tile holds.
[[nodiscard]] Count bytesAt(double memoryProportion, const IpuTarget& ipu);

/// About a pass as it stands: its vertices' warnings, and memory, peak or conv units at odds with
/// the problem or the target.
[[nodiscard]] std::vector<std::string> warningsAbout(const Ranked& chosen, const PassPlan& pass,
                                                     const Problem& problem, const Toolkit& toolkit,
                                                     const Registry& registry,
                                                     const Target& target);

/// If a plan twice as fast as `best` fits a tile, says at which proportion it first does.
[[nodiscard]] std::optional<std::string> cliffWarning(const Ranked& best, const Problem& problem,
                                                      const Toolkit& toolkit, const IpuTarget& ipu,
                                                      SearchOptions options);

} // namespace vcost::planner
