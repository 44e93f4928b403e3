#pragma once

#include "vcost/graph.hpp"

#include <string>

namespace vcost::commands {

[[nodiscard]] std::string graphText(const graph::ProgramCost& cost, const Target& target);
[[nodiscard]] std::string graphJson(const graph::ProgramCost& cost, const Target& target);

/// A trace in Chrome's format, which Perfetto opens: a track of steps, and one for each of some
/// tiles.
[[nodiscard]] std::string graphTrace(const graph::Program& program, const graph::ProgramCost& cost,
                                     const Target& target);

} // namespace vcost::commands
