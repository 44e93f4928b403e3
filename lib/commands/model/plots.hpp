#pragma once

#include "vcost/model.hpp"

#include <string>

namespace vcost::commands {

/// HTML for one bar of the whole time, divided by phase, and its legend.
[[nodiscard]] std::string phaseShares(const model::NetworkCost& cost);

/// HTML for a bar for each layer that takes time, in order, stacked by phase. In a large network
/// neighbours share a bar.
[[nodiscard]] std::string phaseBars(const model::NetworkCost& cost);

/// An <svg> element: the costliest layers' arithmetic rate against their intensity, under the
/// machine's peaks.
[[nodiscard]] std::string roofline(const model::NetworkCost& cost);

} // namespace vcost::commands
