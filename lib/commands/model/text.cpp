#include "core/text.hpp"
#include "commands/model/summary.hpp"
#include "render/table.hpp"
#include "render/units.hpp"

#include <fmt/core.h>

namespace vcost::commands {
namespace {

constexpr std::size_t kMostLayersListed = 8;

std::string costliestText(const NetworkReport& report) {
  const model::NetworkCost& first = report.costs.front();
  const Layers layers = costliestLayers(first, kMostLayersListed);
  if (layers.empty()) {
    return "";
  }
  render::Table table("lll");
  std::vector<std::string> row{"costliest layers", "op", "output", "cycles", "share"};
  for (const model::NetworkCost& cost : report.costs) {
    row.push_back(report.costs.size() == 1 ? "time" : cost.target.name());
  }
  table.add(row);
  const std::uint64_t total = first.cycles();
  for (const model::Layer* layer : layers) {
    row = {layer->name, layer->op, shapeText(layer->outputShape), std::to_string(layer->cycles()),
           render::percent(render::shareOf(layer->cycles(), total))};
    for (const model::NetworkCost& cost : report.costs) {
      const model::Layer& same =
          cost.layers.at(static_cast<std::size_t>(layer - first.layers.data()));
      row.push_back(same.status == model::Layer::Status::Costed
                        ? render::withPrefix(secondsOf(same, cost.target), "s")
                        : std::string(statusText(same)));
    }
    table.add(row);
  }
  return '\n' + table.text();
}

std::string unmodelledText(const model::NetworkCost& cost) {
  const Layers layers = unmodelledLayers(cost);
  if (layers.empty()) {
    return "";
  }
  render::Table table("lll");
  table.add({"unmodelled on " + cost.target.name(), "op", "why"});
  for (std::size_t i = 0; i != layers.size() && i != kMostLayersListed; ++i) {
    table.add({layers[i]->name, layers[i]->op, layers[i]->plan});
  }
  if (layers.size() > kMostLayersListed) {
    table.add({fmt::format("and {} more", layers.size() - kMostLayersListed)});
  }
  return '\n' + table.text();
}

} // namespace

std::string networkText(const NetworkReport& report) {
  render::Table summary(std::string(report.costs.size() + 1, 'l'));
  for (const std::vector<std::string>& row : summaryRows(report)) {
    summary.add(row);
  }
  const model::NetworkCost& first = report.costs.front();
  std::string text =
      fmt::format("{}: {} nodes, {} MACs\n\n{}{}", printable(report.name), first.layers.size(),
                  first.macs(), summary.text(), costliestText(report));
  for (const model::NetworkCost& cost : report.costs) {
    text += unmodelledText(cost);
  }
  return text;
}

} // namespace vcost::commands
