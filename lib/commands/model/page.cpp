// The pages of a network, of two networks and of a sweep.

#include "commands/model/comparison.hpp"
#include "commands/model/html.hpp"
#include "commands/model/model_sweep.hpp"
#include "commands/model/plots.hpp"
#include "commands/model/summary.hpp"
#include "render/units.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::commands {
namespace {

using html::element;
using html::panel;

constexpr std::size_t kMostPageRows = 10;
constexpr std::size_t kMostPageModules = 14;

/// A cell that sorts by `key`.
std::string numberCell(std::uint64_t key, std::string_view text) {
  return fmt::format(R"(<td data-key="{}">{}</td>)", key, text);
}

std::string shareCell(std::uint64_t part, std::uint64_t whole) {
  return fmt::format(R"(<td data-key="{0}" class="share" style="--share:{1}">{1}</td>)", part,
                     render::percent(render::shareOf(part, whole)));
}

std::string card(std::string_view label, std::string_view figure, std::string_view detail,
                 bool alarming = false) {
  return fmt::format(R"(<div class="panel{}">{}{}{}</div>)", alarming ? " alarm" : "",
                     element("span", label), element("b", figure), element("span", detail));
}

std::string timeCards(const model::NetworkCost& cost) {
  const std::string caveat = caveatText(cost);
  const bool doubtful = !caveat.empty();
  const std::string rate = rateText(cost.runsPerSecond());
  const std::string busy = cost.stages.empty() ? "" : ", with every stage busy";
  if (const auto& times = cost.training) {
    const bool hasTokens = times->tokensPerSecond != 0;
    return card("Step on " + cost.target.name(), timeText(cost.seconds()),
                fmt::format("{} micro-batches{}", times->microBatches, caveat), doubtful) +
           card(hasTokens ? "Tokens a second" : "Samples a second",
                rateText(hasTokens ? times->tokensPerSecondPerDevice : times->samplesPerSecond),
                hasTokens ? "for each device" : "", doubtful);
  }
  if (cost.generation) {
    return card("First token on " + cost.target.name(), figureText(kFirstToken, cost),
                fmt::format("then {} for each{}", figureText(kLaterToken, cost), caveat),
                doubtful) +
           card("Tokens a second", figureText(kTokenRate, cost),
                busy.empty() ? timeText(cost.seconds()) + " a request"
                             : fmt::format("{} requests a second{}", rate, busy),
                doubtful);
  }
  return card("Time on " + cost.target.name(), timeText(cost.seconds()),
              fmt::format("{} cycles{}", cost.cycles(), caveat), doubtful) +
         card("Throughput", rate, "runs a second" + busy, doubtful);
}

std::string cardsHtml(const model::NetworkCost& cost) {
  const std::string runtime = cost.runtime.empty() ? "" : ", " + cost.runtime;
  return fmt::format(
      "<div class=\"cards\">{}{}{}{}</div>\n", timeCards(cost),
      card("Memory", bytesText(cost.memory.total()), fitText(cost.memory), !cost.memory.fits()),
      card("Share of peak", render::percent(cost.shareOfPeak()), devicesText(cost) + runtime),
      card("Fidelity", spelling(cost.fidelity()),
           fmt::format("{} of {} unmodelled", unmodelledLayers(cost).size(), cost.layers.size()),
           cost.isLowerBound()));
}

std::string layersHtml(const model::NetworkCost& cost) {
  std::string markup =
      R"(<input type="search" placeholder="Filter" aria-label="Filter the layers">)"
      R"(<div class="scroll"><table class="layers"><thead><tr>)";
  std::vector<std::string_view> headings{"#",    "layer", "op",       "output", "MACs",
                                         "time", "share", "fidelity", "plan"};
  if (cost.generation) {
    headings.insert(headings.erase(std::ranges::find(headings, "time")), {"prefill", "decoding"});
  }
  for (const std::string_view heading : headings) {
    markup += fmt::format("<th>{}</th>", element("button", heading));
  }
  markup += "</tr></thead><tbody>\n";
  const std::uint64_t total = cost.phases().total();
  std::size_t position = 0;
  for (const model::Layer& layer : cost.layers) {
    ++position;
    const bool costed = layer.status == model::Layer::Status::Costed;
    const auto timeCell = [&](std::uint64_t cycles) {
      return numberCell(cycles, costed ? timeText(secondsOf(cycles, cost.target)) : "");
    };
    markup += fmt::format(
        "<tr class=\"{}\">{}{}{}{}{}{}{}{}{}</tr>\n", statusText(layer),
        numberCell(position, std::to_string(position)), element("td", layer.name),
        element("td", layer.op), element("td", shapeText(layer.outputShape)),
        numberCell(layer.macs, layer.macs == 0
                                   ? ""
                                   : render::withPrefix(
                                         Count(layer.macs).real() * Count(cost.copies).real(), "")),
        cost.generation ? timeCell(layer.prefill.cycles) + timeCell(layer.decoding().cycles)
                        : timeCell(layer.cycles()),
        shareCell(layer.cycles(), total),
        element("td", costed ? fidelityText(layer) : statusText(layer)), element("td", layer.plan));
  }
  return markup + R"(</tbody></table></div><button class="rest"></button>)";
}

std::string memoryHtml(const model::Memory& memory) {
  return html::table(memoryListing(memory)) +
         (memory.peakLayer.empty() ? "" : html::note("The peak is at " + memory.peakLayer));
}

std::string sectionHtml(const model::NetworkCost& cost) {
  const Costs alone(&cost, 1);
  std::string markup = "<section>" + cardsHtml(cost);
  markup += panel("Unmodelled nodes", html::table(unmodelledListing(cost, kMostPageRows)));
  if (cost.training || cost.generation) {
    markup += panel("Totals", html::table(totalsListing(alone)));
  }
  markup += panel("Where the time goes", phaseShares(cost));
  markup += panel("Stages", html::table(stagesListing(cost)));
  markup +=
      fmt::format(R"(<div class="halves"><div>{}{}</div>{}</div>)",
                  panel("Time by operator", html::table(operatorsListing(alone, kMostPageRows))),
                  panel("Memory", memoryHtml(cost.memory)),
                  panel("Time by module", html::table(modulesListing(alone, kMostPageModules))));
  if (!cost.generation) {
    markup += panel("Costliest layers, with their repeats",
                    html::table(repeatsListing(alone, kMostPageRows)));
  }
  markup +=
      fmt::format(R"(<div class="fifths">{}{}</div>)", panel("Time of each layer", phaseBars(cost)),
                  panel("Roofline", roofline(cost)));
  return markup + panel("Layers", layersHtml(cost)) + "</section>\n";
}

} // namespace

std::string networkHtml(const NetworkReport& report) {
  const model::NetworkCost& first = report.costs.front();
  html::Heading heading{report.name, report.inputs, report.warnings};
  heading.facts.push_back(render::withPrefix(first.realMacs(), "MAC") +
                          (mayLackMacs(first) ? " (partial)" : ""));
  std::vector<std::string> labels;
  std::string body;
  for (const model::NetworkCost& cost : report.costs) {
    labels.push_back(cost.target.name());
    body += sectionHtml(cost);
  }
  if (labels.size() > 1) {
    body.insert(0, panel("Targets side by side", html::table(totalsListing(report.costs))) +
                       html::tabs(labels));
  }
  return html::page(heading, body);
}

std::string comparisonHtml(const Comparison& comparison) {
  constexpr std::size_t kMostOperators = 20;
  const auto& [before, after] = comparison;
  std::vector<std::string> labels;
  std::string changes;
  std::string sections;
  for (std::size_t target = 0; target != before.report.costs.size(); ++target) {
    changes += fmt::format(
        R"(<div class="fifths">{}{}</div>)",
        panel("Totals", html::table(changedTotals(comparison, target))),
        panel("By operator", html::table(changedOperators(comparison, target, kMostOperators))));
    for (const Comparison::Side* side : {&before, &after}) {
      const model::NetworkCost& cost = side->report.costs.at(target);
      labels.push_back(
          fmt::format("{}, on {}", side == &before ? "before" : "after", cost.target.name()));
      sections += sectionHtml(cost);
    }
  }
  return html::page({fmt::format("{} against {}", after.report.name, before.report.name),
                     {"before: " + before.path, "after: " + after.path},
                     comparison.warnings()},
                    changes + html::tabs(labels) + sections);
}

std::string sweepHtml(const Sweep& sweep, const Plot& plot) {
  html::Heading heading{sweep.subject.at(0).second, {}, sweep.warnings};
  for (const auto& [name, value] : sweep.constants) {
    heading.facts.push_back(fmt::format("{} {}", name, value));
  }
  std::string picture;
  try {
    picture = sweepSvg(sweep, plot);
  } catch (const Error& error) { // The table is worth having without it.
    picture = html::note(error.what());
  }
  return html::page(heading, panel("Plot", "<figure>" + picture + "</figure>") +
                                 panel("Points", html::table({"", sweepRows(sweep)})));
}

} // namespace vcost::commands
