#pragma once

#include "query/sweep.hpp"

#include <string>
#include <string_view>

namespace vcost::report {

[[nodiscard]] std::string sweepText(const query::Sweep& sweep);
[[nodiscard]] std::string sweepCsv(const query::Sweep& sweep);
[[nodiscard]] std::string sweepJson(const query::Sweep& sweep);
/// Throws as `sweepSvg` would for a sweep with these axes.
void checkPlot(const std::vector<query::SweepAxis>& axes, std::string_view metric);
/// Plots `metric` (cycles, seconds, flops or flopsPerCycle) along the last axis, with a line for
/// each combination of the others.
[[nodiscard]] std::string sweepSvg(const query::Sweep& sweep, std::string_view metric);

} // namespace vcost::report
