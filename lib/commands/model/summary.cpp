#include "commands/model/summary.hpp"

#include "core/text.hpp"
#include "render/units.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>

namespace vcost::commands {

using model::Layer;
using model::NetworkCost;

std::string phasesText(const planner::Phases& phases, const model::NetworkCost& cost,
                       std::size_t most) {
  std::multimap<std::uint64_t, std::string_view, std::greater<>> longest;
  for (const NamedPhase& phase : kNamedPhases) {
    longest.emplace(phases.*phase.cycles, phase.nameIn(cost));
  }
  std::vector<std::string> parts;
  for (const auto& [cycles, name] : longest) {
    if (cycles != 0 && parts.size() != most) {
      parts.push_back(
          fmt::format("{} {}", name, render::percent(render::shareOf(cycles, phases.total()))));
    }
  }
  return join(parts, ", ");
}

Layers unmodelledLayers(const NetworkCost& cost) {
  Layers layers;
  for (const Layer& layer : cost.layers) {
    if (layer.status == Layer::Status::Unmodelled) {
      layers.push_back(&layer);
    }
  }
  return layers;
}

bool mayLackMacs(const NetworkCost& cost) {
  return std::ranges::any_of(unmodelledLayers(cost),
                             [](const Layer* layer) { return layer->macs == 0; });
}

std::vector<model::Stage> stagesOf(const model::NetworkCost& cost) {
  const model::Stage whole{
      .layers = cost.layers.size(), .cycles = cost.cycles(), .memory = cost.memory};
  return cost.stages.empty() ? std::vector{whole} : cost.stages;
}

double secondsOf(std::uint64_t cycles, const Target& target) {
  return static_cast<double>(cycles) / target.clockHz();
}

std::string shapeText(const std::optional<model::Shape>& shape) {
  if (!shape) {
    return "unknown";
  }
  std::string text;
  for (const std::uint64_t extent : *shape) {
    text.append(text.empty() ? "" : "x").append(std::to_string(extent));
  }
  return text.empty() ? "scalar" : text;
}

std::string bytesText(std::uint64_t bytes) {
  return render::withPrefix(static_cast<double>(bytes), "B");
}

std::string timeText(double seconds) { return render::withPrefix(seconds, "s"); }

std::string rateText(double perSecond) {
  return perSecond < 1000 ? fmt::format("{:.4g}", perSecond) : fmt::format("{:.0f}", perSecond);
}

std::string_view statusText(const Layer& layer) {
  constexpr std::array<std::string_view, 3> kStatuses{"costed", "free", "unmodelled"};
  return kStatuses.at(static_cast<std::size_t>(layer.status));
}

std::string_view fidelityText(const Layer& layer) {
  return spelling(layer.status == Layer::Status::Unmodelled ? Fidelity::Placeholder
                                                            : layer.fidelity);
}

std::string fitText(const model::Memory& memory) {
  if (!memory.oversizedLayer.empty()) {
    return "does not fit: no plan of " + memory.oversizedLayer + " fits a tile";
  }
  if (memory.capacity == 0) {
    return "capacity unknown";
  }
  return (memory.fits() ? "fits in " : "does not fit in ") + bytesText(memory.capacity);
}

std::string caveatText(const NetworkCost& cost) {
  std::vector<std::string> caveats;
  if (cost.isLowerBound()) {
    caveats.emplace_back("partial");
  }
  if (!cost.memory.fits()) {
    caveats.emplace_back("does not fit");
  }
  return caveats.empty() ? "" : fmt::format(" ({})", join(caveats, ", "));
}

std::string figureText(const GenerationFigure& figure, const NetworkCost& cost) {
  return (figure.isTime ? timeText : rateText)(cost.generation.value_or(model::GenerationTimes()).*
                                               figure.value);
}

std::string andMore(const std::string& first, std::size_t all) {
  return all == 1 ? first : fmt::format("{} and {} more", first, all - 1);
}

std::string devicesText(const NetworkCost& cost) {
  const std::uint64_t all = cost.allDevices();
  const std::string replicas =
      cost.replicas == 1 ? "" : fmt::format("{} replicas of ", cost.replicas);
  const std::string stages =
      cost.stages.empty() ? "" : fmt::format("{} stages of ", cost.stages.size());
  return fmt::format("{} device{}{}", all, all == 1 ? "" : "s",
                     all == cost.devices ? ""
                                         : fmt::format(": {}{}{}", replicas, stages, cost.devices));
}

ValueView largeCount(double roughly, const std::function<Count()>& exactly) {
  constexpr double kSurelyWhole = 1.8e19;
  return roughly < kSurelyWhole ? ValueView(exactly().value()) : ValueView::ofReal(roughly);
}

} // namespace vcost::commands
