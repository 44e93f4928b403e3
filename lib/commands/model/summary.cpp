#include "commands/model/summary.hpp"

#include "render/units.hpp"

#include <algorithm>

namespace vcost::commands {

using model::Layer;
using model::NetworkCost;

Layers unmodelledLayers(const NetworkCost& cost) {
  Layers layers;
  for (const Layer& layer : cost.layers) {
    if (layer.status == Layer::Status::Unmodelled) {
      layers.push_back(&layer);
    }
  }
  return layers;
}

Layers costliestLayers(const NetworkCost& cost, std::size_t most) {
  Layers layers;
  for (const Layer& layer : cost.layers) {
    if (layer.cycles() != 0) {
      layers.push_back(&layer);
    }
  }
  std::sort(layers.begin(), layers.end(), [](const Layer* a, const Layer* b) {
    return a->cycles() == b->cycles() ? a < b : a->cycles() > b->cycles();
  });
  layers.resize(std::min(most, layers.size()));
  return layers;
}

double secondsOf(const Layer& layer, const Target& target) {
  return static_cast<double>(layer.cycles()) / target.clockHz();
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

std::vector<std::vector<std::string>> summaryRows(const NetworkReport& report) {
  std::vector<std::vector<std::string>> rows;
  for (const NetworkCost& cost : report.costs) {
    const std::string bound = cost.isLowerBound() ? " (lower bound)" : "";
    const std::vector<std::pair<std::string, std::string>> column{
        {"target", cost.target.name()},
        {"cycles", std::to_string(cost.cycles()) + bound},
        {"time", render::withPrefix(cost.seconds(), "s") + bound},
        {"share of peak", render::percent(cost.shareOfPeak())},
        {"fidelity", std::string(spelling(cost.fidelity()))},
        {"memory", bytesText(cost.memory.total()) + ", " + fitText(cost.memory)},
        {"unmodelled nodes", std::to_string(unmodelledLayers(cost).size())},
    };
    for (std::size_t row = 0; row != column.size(); ++row) {
      if (row == rows.size()) {
        rows.push_back({column[row].first});
      }
      rows[row].push_back(column[row].second);
    }
  }
  return rows;
}

} // namespace vcost::commands
