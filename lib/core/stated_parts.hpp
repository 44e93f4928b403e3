#pragma once

#include "vcost/vertex.hpp"

#include <optional>

namespace vcost {

/// What an estimator file or a Python estimator says of the time of a kernel. Parts may overlap.
struct StatedParts {
  std::optional<Count> launch{};
  std::optional<Count> compute{};
  std::optional<Count> memory{};
};

/// The target's `launchNanoseconds`, in cycles of its clock.
[[nodiscard]] Count launchCyclesOf(const Target& target);

/// Divides `cycles` among the parts in their order, each having at most what is left, and tells the
/// report and the explanation of `vertex`. The rest is memory if only compute is stated, and else
/// compute.
Parts divideAmong(const StatedParts& stated, Count cycles, const Vertex& vertex,
                  const Target& target);

} // namespace vcost
