#pragma once

#include "vcost/program.hpp"
#include "vcost/target.hpp"

#include <functional>

namespace vcost::graph {

/// Calls `visit(step, runs)` for every step but the repeats. An error gets the step's name.
void forEachStep(const Program& program, const std::function<void(const Step&, Count runs)>& visit);

/// Throws BadInput unless the target has these tiles.
void checkTiles(Tiles tiles, const IpuTarget& ipu);

/// Each copy on each tile counts, but a repeat does not multiply them.
[[nodiscard]] Count vertexCount(const Program& program);

} // namespace vcost::graph
