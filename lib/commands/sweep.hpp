#pragma once

#include "commands/grid/grid.hpp"
#include "vcost/registry.hpp"

#include <string>

namespace vcost::commands {

/// Estimates of one vertex. The axes of the grid are its fields.
struct SweepRequest {
  std::string vertex;
  Grid grid{};
  Fields layouts{};
  bool strict = false;
  /// Whether the result must hold its points, as for a plot. Otherwise a large one has a `replay`,
  /// and its memory does not grow with them.
  bool needsAllPoints = true;
};

/// What `runSweep` will give, without the points and so without the work.
[[nodiscard]] Sweep outlineSweep(const Registry& registry, const SweepRequest& request);
[[nodiscard]] Sweep runSweep(const Registry& registry, const SweepRequest& request);

/// Nothing if the vertex does not declare the field.
[[nodiscard]] std::optional<FieldKind> declaredKind(const VertexType& vertex,
                                                    std::string_view field);

} // namespace vcost::commands
