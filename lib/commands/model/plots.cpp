#include "commands/model/plots.hpp"

#include "commands/model/summary.hpp"
#include "render/chart.hpp"
#include "render/markup.hpp"
#include "render/units.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace vcost::commands {
namespace {

constexpr std::size_t kMostBars = 300;
constexpr std::size_t kMostRooflinePoints = 500;

struct Bar {
  std::string label;
  planner::Phases phases{};
};

std::vector<Bar> barsOf(const Layers& layers, std::size_t layersPerBar) {
  std::vector<Bar> bars;
  for (std::size_t first = 0; first < layers.size(); first += layersPerBar) {
    const std::size_t last = std::min(first + layersPerBar, layers.size()) - 1;
    Bar bar{first == last ? fmt::format("{} ({})", layers[first]->name, layers[first]->op)
                          : fmt::format("{} to {}", layers[first]->name, layers[last]->name)};
    for (std::size_t i = first; i <= last; ++i) {
      bar.phases += layers[i]->phases;
    }
    bars.push_back(std::move(bar));
  }
  return bars;
}

std::string barHtml(const Bar& bar, double fullHeight) {
  std::string tooltip =
      fmt::format("{}&#10;{} cycles", render::escapeMarkup(bar.label), bar.phases.total());
  std::string segments;
  for (const NamedPhase& phase : kNamedPhases) {
    if (const std::uint64_t cycles = bar.phases.*phase.cycles; cycles != 0) {
      tooltip += fmt::format("&#10;{} {}", phase.name, cycles);
      segments += fmt::format(R"(<i class="{}" style="height:{:.2f}%"></i>)", phase.name,
                              100 * static_cast<double>(cycles) / fullHeight);
    }
  }
  return fmt::format("<div title=\"{}\">{}</div>\n", tooltip, segments);
}

} // namespace

std::string phaseBars(const model::NetworkCost& cost) {
  constexpr int kGridLines = 4;
  Layers layers = costliestLayers(cost, cost.layers.size());
  if (layers.empty()) {
    return "<p>No layer takes any time.</p>";
  }
  std::sort(layers.begin(), layers.end());
  const std::size_t layersPerBar = (layers.size() + kMostBars - 1) / kMostBars;
  const std::vector<Bar> bars = barsOf(layers, layersPerBar);
  double step = 1;
  for (const Bar& bar : bars) {
    step = std::max(step, static_cast<double>(bar.phases.total()) / kGridLines);
  }
  const double unit = std::pow(10, std::floor(std::log10(step))) / 2;
  step = std::ceil(std::ceil(step / unit) * unit);

  std::string html = R"(<p class="legend">)";
  const planner::Phases all = cost.phases();
  for (const NamedPhase& phase : kNamedPhases) {
    html += fmt::format(R"(<span><i class="{0}"></i>{0} {1}</span>)", phase.name,
                        render::percent(render::shareOf(all.*phase.cycles, all.total())));
  }
  html += R"(</p><div class="plot"><div class="ticks">)";
  for (int line = kGridLines; line >= 0; --line) {
    html += fmt::format("<span>{}</span>", render::withPrefix(line * step, ""));
  }
  html += R"(</div><div class="bars" role="img" aria-label="Cycles per layer, by phase">)";
  for (const Bar& bar : bars) {
    html += barHtml(bar, step * kGridLines);
  }
  return html +
         fmt::format(R"(</div></div><p class="note">The layers that take time, in order{}.{}</p>)",
                     layersPerBar == 1 ? "" : fmt::format(", {} to a bar", layersPerBar),
                     cost.target.isGpu()
                         ? " On a GPU, exchange is waiting for memory and sync is kernel launches."
                         : "");
}

std::string roofline(const model::NetworkCost& cost) {
  render::Chart::Series products{.name = "conv, matmul", .joined = false};
  render::Chart::Series others{.name = "other layers", .joined = false};
  const bool hasRoof = cost.peakFlopsPerSecond > 0 && cost.peakBytesPerSecond > 0;
  const double ridge = hasRoof ? cost.peakFlopsPerSecond / cost.peakBytesPerSecond : 1;
  double least = ridge / 2;
  double most = ridge * 2;
  for (const model::Layer* layer : costliestLayers(cost, kMostRooflinePoints)) {
    if (const double intensity = render::shareOf(layer->flops, layer->bytes); intensity > 0) {
      const double rate = static_cast<double>(layer->flops) / secondsOf(*layer, cost.target);
      (layer->macs == 0 ? others : products)
          .points.push_back(
              {intensity, rate,
               fmt::format("{}: {}", layer->name, render::withPrefix(rate, "FLOP/s"))});
      least = std::min(least, intensity);
      most = std::max(most, intensity);
    }
  }
  render::Chart::Series roof{.name = "peak"};
  for (const double intensity : {std::pow(10, std::floor(std::log10(least))), ridge,
                                 std::pow(10, std::ceil(std::log10(most)))}) {
    roof.points.push_back(
        {intensity, std::min(cost.peakFlopsPerSecond, intensity * cost.peakBytesPerSecond)});
  }
  return render::renderSvg(
      {.title = fmt::format("Peak {}; {} {}", render::withPrefix(cost.peakFlopsPerSecond, "FLOP/s"),
                            cost.target.isGpu() ? "memory" : "exchange",
                            render::withPrefix(cost.peakBytesPerSecond, "B/s")),
       .subtitle = fmt::format("Layers that do arithmetic, among the {} costliest",
                               std::min(kMostRooflinePoints, cost.layers.size())),
       .x = {"FLOP per byte of inputs, weights and outputs", render::Chart::Scale::Log10},
       .y = {"FLOP/s", render::Chart::Scale::Log10},
       .series = {products, others, roof}});
}

} // namespace vcost::commands
