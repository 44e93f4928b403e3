#pragma once

#include "vcost/program.hpp"
#include "vcost/registry.hpp"

#include <functional>

namespace vcost::graph {

/// Calls `visit(step, runs)` for every step but the repeats. An error gets the step's name.
void forEachStep(const Program& program, const std::function<void(const Step&, Count runs)>& visit);

/// Throws BadInput unless the target has these tiles.
void checkTiles(Tiles tiles, const IpuTarget& ipu);

/// What one copy costs: as it states, or else as its estimator says.
[[nodiscard]] Result estimateOf(const PlacedVertex& placed, const Registry& registry,
                                const Target& target);

/// Each copy on each tile counts, but a repeat does not multiply them.
[[nodiscard]] Count vertexCount(const Program& program);

} // namespace vcost::graph
