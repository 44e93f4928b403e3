#pragma once

// What the forms of a network's report have in common.

#include "commands/model/network_report.hpp"

#include <array>
#include <string_view>

namespace vcost::commands {

struct NamedPhase {
  std::string_view name;
  std::uint64_t planner::Phases::* cycles;
};

inline constexpr std::array<NamedPhase, 5> kNamedPhases{{
    {"compute", &planner::Phases::compute},
    {"exchange", &planner::Phases::exchange},
    {"reduction", &planner::Phases::reduction},
    {"rearrangement", &planner::Phases::rearrangement},
    {"sync", &planner::Phases::sync},
}};

using Layers = std::vector<const model::Layer*>;

[[nodiscard]] Layers unmodelledLayers(const model::NetworkCost& cost);
/// Of the layers that take any time, the costliest first.
[[nodiscard]] Layers costliestLayers(const model::NetworkCost& cost, std::size_t most);

/// Zero if `whole` is.
[[nodiscard]] double secondsOf(const model::Layer& layer, const Target& target);

/// "1x3x224x224", "scalar" or "unknown".
[[nodiscard]] std::string shapeText(const std::optional<model::Shape>& shape);
[[nodiscard]] std::string bytesText(std::uint64_t bytes);
[[nodiscard]] std::string_view statusText(const model::Layer& layer);
/// An unmodelled layer's zero is no estimate, so it counts as a placeholder.
[[nodiscard]] std::string_view fidelityText(const model::Layer& layer);
/// "fits in 941.6 MB", "does not fit in 941.6 MB" or "capacity unknown".
[[nodiscard]] std::string fitText(const model::Memory& memory);

/// The totals: each row is a label and a cell for each target. The first names the targets.
[[nodiscard]] std::vector<std::vector<std::string>> summaryRows(const NetworkReport& report);

} // namespace vcost::commands
