#include "commands/model/plots.hpp"

#include "commands/model/groups.hpp"
#include "commands/model/summary.hpp"
#include "render/chart.hpp"
#include "render/markup.hpp"
#include "render/units.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace vcost::commands {
namespace {

constexpr std::size_t kMostBars = 150;
constexpr std::size_t kMostRooflinePoints = 500;

struct Bar {
  std::string label;
  planner::Phases phases{};
};

Layers timedLayers(const model::NetworkCost& cost) {
  Layers layers;
  for (const model::Layer& layer : cost.layers) {
    if (layer.cycles() != 0) {
      layers.push_back(&layer);
    }
  }
  return layers;
}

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

std::string barHtml(const Bar& bar, double fullSeconds, const model::NetworkCost& cost) {
  const Target& target = cost.target;
  std::string tooltip = fmt::format("{}&#10;{}", render::escapeMarkup(bar.label),
                                    timeText(secondsOf(bar.phases.total(), target)));
  std::string segments;
  for (const NamedPhase& phase : kNamedPhases) {
    if (const double seconds = secondsOf(bar.phases.*phase.cycles, target); seconds != 0) {
      tooltip += fmt::format("&#10;{} {}", phase.nameIn(cost), timeText(seconds));
      segments += fmt::format(R"(<i class="{}" style="height:{:.2f}%"></i>)", phase.key,
                              100 * seconds / fullSeconds);
    }
  }
  return fmt::format("<div title=\"{}\">{}</div>\n", tooltip, segments);
}

std::string legendHtml(const model::NetworkCost& cost, bool withShares) {
  const planner::Phases all = cost.phases();
  std::string legend;
  for (const NamedPhase& phase : kNamedPhases) {
    if (const double share = render::shareOf(all.*phase.cycles, all.total()); share != 0) {
      legend += fmt::format(R"(<span><i class="{}"></i>{} {}</span>)", phase.key,
                            phase.nameIn(cost), withShares ? render::percent(share) : "");
    }
  }
  return R"(<p class="legend">)" + legend + "</p>";
}

} // namespace

std::string phaseShares(const model::NetworkCost& cost) {
  const planner::Phases all = cost.phases();
  std::string segments;
  for (const NamedPhase& phase : kNamedPhases) {
    segments += fmt::format(R"(<i class="{}" style="width:{}"></i>)", phase.key,
                            render::percent(render::shareOf(all.*phase.cycles, all.total())));
  }
  return all.total() == 0 ? ""
                          : R"(<div class="whole">)" + segments + "</div>" + legendHtml(cost, true);
}

std::string phaseBars(const model::NetworkCost& cost) {
  constexpr int kGridLines = 4;
  const Layers layers = timedLayers(cost);
  if (layers.empty()) {
    return "<p>No layer takes any time.</p>";
  }
  const std::size_t layersPerBar = (layers.size() + kMostBars - 1) / kMostBars;
  const std::vector<Bar> bars = barsOf(layers, layersPerBar);
  double step = 0;
  for (const Bar& bar : bars) {
    step = std::max(step, secondsOf(bar.phases.total(), cost.target) / kGridLines);
  }
  const double unit = std::pow(10, std::floor(std::log10(step))) / 2;
  step = std::ceil(step / unit) * unit;

  std::string markup = legendHtml(cost, false) + R"(<div class="plot"><div class="ticks">)";
  for (int line = kGridLines; line >= 0; --line) {
    markup += fmt::format("<span>{}</span>", timeText(line * step));
  }
  markup += R"(</div><div class="bars" role="img" aria-label="Time of each layer, by phase">)";
  for (const Bar& bar : bars) {
    markup += barHtml(bar, step * kGridLines, cost);
  }
  return markup +
         fmt::format(R"(</div></div><p class="note">The layers that take time, in order{}.</p>)",
                     layersPerBar == 1 ? "" : fmt::format(", {} to a bar", layersPerBar));
}

std::string roofline(const model::NetworkCost& cost) {
  Groups groups = byRepeats(cost);
  groups.resize(std::min(groups.size(), kMostRooflinePoints));
  render::Chart::Series products{.name = cost.generation ? "prefill" : "conv, matmul",
                                 .joined = false};
  render::Chart::Series others{.name = cost.generation ? "decoding" : "other layers",
                               .joined = false};
  const bool hasRoof = cost.peakFlopsPerSecond > 0 && cost.peakBytesPerSecond > 0;
  const double ridge = hasRoof ? cost.peakFlopsPerSecond / cost.peakBytesPerSecond : 1;
  double least = ridge / 2;
  double most = ridge * 2;
  const auto add = [&](render::Chart::Series& series, const model::Layer& layer,
                       const model::Layer::Share& share) {
    if (const double intensity = render::shareOf(share.flops, share.bytes);
        intensity > 0 && share.cycles != 0) {
      const double rate = static_cast<double>(share.flops) / secondsOf(share.cycles, cost.target);
      series.points.push_back(
          {intensity, rate, fmt::format("{}: {}", layer.name, render::withPrefix(rate, "FLOP/s"))});
      least = std::min(least, intensity);
      most = std::max(most, intensity);
    }
  };
  for (const Group& group : groups) {
    const model::Layer& layer = cost.layers[group.layers.front()];
    add(products, layer, layer.prefill);
    add(layer.macs == 0 || cost.generation ? others : products, layer, layer.decoding());
  }
  render::Chart::Series roof{.name = "peak"};
  for (const double intensity : {std::pow(10, std::floor(std::log10(least))), ridge,
                                 std::pow(10, std::ceil(std::log10(most)))}) {
    roof.points.push_back(
        {intensity, std::min(cost.peakFlopsPerSecond, intensity * cost.peakBytesPerSecond)});
  }
  return render::renderSvg(
      {.title = fmt::format("Peak {}; {} {}", render::withPrefix(cost.peakFlopsPerSecond, "FLOP/s"),
                            kMovingData.nameIn(cost),
                            render::withPrefix(cost.peakBytesPerSecond, "B/s")),
       .subtitle = "The costliest layers that do arithmetic",
       .x = {"FLOP per byte of inputs, weights and outputs", render::Chart::Scale::Log10},
       .y = {"FLOP/s", render::Chart::Scale::Log10},
       .series = {products, others, roof}});
}

} // namespace vcost::commands
