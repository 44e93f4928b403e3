#pragma once

#include "commands/sweep/sweep.hpp"

#include <string>
#include <string_view>

namespace vcost::commands {

[[nodiscard]] std::string sweepText(const Sweep& sweep);
[[nodiscard]] std::string sweepCsv(const Sweep& sweep);
[[nodiscard]] std::string sweepJson(const Sweep& sweep);
/// Throws as `sweepSvg` would for a sweep with these axes.
void checkPlot(const std::vector<SweepAxis>& axes, std::string_view metric);
/// Plots `metric` (cycles, seconds, flops or flopsPerCycle) along the last axis, with a line for
/// each combination of the others.
[[nodiscard]] std::string sweepSvg(const Sweep& sweep, std::string_view metric);

} // namespace vcost::commands
