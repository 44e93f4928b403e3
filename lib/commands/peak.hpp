#pragma once

#include "vcost/registry.hpp"

#include <optional>
#include <string>

namespace vcost::commands {

/// The most that the hardware could do for a vertex.
struct Peak {
  double flopsPerCycle = 0;
  std::string owner; ///< Whose peak it is, as a possessive: "tile's".
  std::string type;
};

/// What to compare `result` with; nothing if the target does not say.
[[nodiscard]] std::optional<Peak> peakFor(const VertexType& vertex, const Result& result,
                                          const Target& target);

/// For a figure above that peak, unless its estimator has given a warning of its own.
[[nodiscard]] std::optional<std::string> peakWarning(const VertexType& vertex, const Result& result,
                                                     const Target& target);

} // namespace vcost::commands
