#pragma once

#include "commands/grid/grid.hpp"

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace vcost::commands {

/// The cells of its table, under a row of headings.
[[nodiscard]] std::vector<std::vector<std::string>> sweepRows(const Sweep& sweep);
[[nodiscard]] std::string sweepText(const Sweep& sweep);
[[nodiscard]] std::string sweepCsv(const Sweep& sweep);
[[nodiscard]] std::string sweepJson(const Sweep& sweep);

/// The same three, a piece at a time.
using TextSink = std::function<void(std::string_view)>;
void writeSweepText(const Sweep& sweep, const TextSink& write);
void writeSweepCsv(const Sweep& sweep, const TextSink& write);
void writeSweepJson(const Sweep& sweep, const TextSink& write);

/// A line runs through the values of the last axis, and there is one for each combination of the
/// other axes.
struct Plot {
  /// The key of a figure.
  std::string y;
  /// The key of another, to plot against in place of the last axis.
  std::string x{};
};

/// Throws as `sweepSvg` would. An outline will do, so it can be called before the work.
void checkPlot(const Sweep& sweep, const Plot& plot);
/// The sweep must have kept its points.
[[nodiscard]] std::string sweepSvg(const Sweep& sweep, const Plot& plot);

} // namespace vcost::commands
