#pragma once

// Warnings for figures that keep PopLibs' cycles though the time is known to be far off.

#include "vcost/estimate.hpp"
#include "vcost/vertex.hpp"

#include <string_view>

namespace vcost::ipu {

inline constexpr std::string_view kSharedButOnOneWorker =
    "the formula shares the work among all workers, but the vertex runs on one, so it may take up "
    "to workerContexts times as long";

[[nodiscard]] inline Estimate doubted(const Vertex& v, Estimate estimate, std::string_view why) {
  if (Explanation* explanation = v.explanation(); explanation != nullptr) {
    explanation->warnings.emplace_back(why);
  }
  estimate.doubtful = true;
  return estimate;
}

} // namespace vcost::ipu
