// Every name passes through escapeMarkup, and none is put in the style or the script.

#include "commands/model/plots.hpp"
#include "commands/model/summary.hpp"
#include "core/text.hpp"
#include "render/markup.hpp"
#include "render/units.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace vcost::commands {
namespace {

struct PagePart {
  std::string_view name;
  std::string_view text;
};

constexpr PagePart kPageStyle = std::to_array<PagePart>({
#include "page_style.inc"
})[0];
constexpr PagePart kPageScript = std::to_array<PagePart>({
#include "page_script.inc"
})[0];

std::string element(std::string_view tag, std::string_view text) {
  return fmt::format("<{0}>{1}</{0}>", tag, render::escapeMarkup(text));
}

std::string panel(std::string_view heading, std::string_view html) {
  return fmt::format("<div class=\"panel\">{}{}</div>\n", element("h2", heading), html);
}

/// A cell that sorts by `key`.
std::string numberCell(std::uint64_t key, std::string_view text) {
  return fmt::format(R"(<td data-key="{}">{}</td>)", key, text);
}

std::string shareCell(std::uint64_t part, std::uint64_t whole) {
  return fmt::format(R"(<td data-key="{0}" class="share" style="--share:{1}">{1}</td>)", part,
                     render::percent(render::shareOf(part, whole)));
}

std::string comparisonHtml(const NetworkReport& report) {
  std::string html;
  for (const std::vector<std::string>& row : summaryRows(report)) {
    const bool isHead = html.empty();
    html += "<tr>";
    for (const std::string& cell : row) {
      html += element(isHead || &cell == row.data() ? "th" : "td", cell);
    }
    html += "</tr>\n";
  }
  html = panel("Targets side by side", "<table>" + html + "</table>") + "<nav>";
  for (const model::NetworkCost& cost : report.costs) {
    html += element("button", cost.target.name());
  }
  return html + "</nav>\n";
}

std::string cardsHtml(const model::NetworkCost& cost) {
  const auto card = [](std::string_view label, std::string_view figure, std::string_view detail,
                       bool alarming) {
    return fmt::format(R"(<div class="panel{}">{}{}{}</div>)", alarming ? " alarm" : "",
                       element("span", label), element("b", figure), element("span", detail));
  };
  const bool bound = cost.isLowerBound();
  return R"(<div class="cards">)" +
         card("Time on " + cost.target.name(), render::withPrefix(cost.seconds(), "s"),
              fmt::format("{} cycles{}", cost.cycles(), bound ? ", a lower bound" : ""), bound) +
         card("Share of peak", render::percent(cost.shareOfPeak()),
              "of " + render::withPrefix(cost.peakFlopsPerSecond, "FLOP/s"), false) +
         card("Memory", bytesText(cost.memory.total()), fitText(cost.memory), !cost.memory.fits()) +
         card("Fidelity", spelling(cost.fidelity()),
              fmt::format("{} of {} nodes unmodelled", unmodelledLayers(cost).size(),
                          cost.layers.size()),
              bound) +
         "</div>\n";
}

std::string operatorsHtml(const model::NetworkCost& cost) {
  constexpr std::size_t kMostOperators = 6;
  std::map<std::string_view, std::uint64_t> cyclesByOperator;
  for (const model::Layer& layer : cost.layers) {
    cyclesByOperator[layer.op] += layer.cycles();
  }
  std::multimap<std::uint64_t, std::string_view, std::greater<>> ranked;
  for (const auto& [op, cycles] : cyclesByOperator) {
    ranked.emplace(cycles, op);
  }
  const std::uint64_t total = cost.cycles();
  std::string html = "<table>";
  std::size_t shown = 0;
  for (const auto& [cycles, op] : ranked) {
    if (cycles != 0 && shown++ < kMostOperators) {
      html += fmt::format("<tr>{}{}{}</tr>", element("td", op),
                          numberCell(cycles, std::to_string(cycles)), shareCell(cycles, total));
    }
  }
  return html + "</table>";
}

std::string memoryHtml(const model::Memory& memory) {
  const auto row = [&](std::string_view label, std::uint64_t bytes) {
    return fmt::format("<tr>{}{}{}</tr>", element("td", label), numberCell(bytes, bytesText(bytes)),
                       shareCell(bytes, memory.total()));
  };
  return fmt::format(
      R"(<table>{}{}{}</table><p class="note">{}</p>)", row("weights", memory.weights),
      row("activations", memory.activations), row("temporaries", memory.temporaries),
      memory.peakLayer.empty() ? "" : "At " + render::escapeMarkup(memory.peakLayer));
}

std::string layersHtml(const model::NetworkCost& cost) {
  std::string html = R"(<input type="search" placeholder="Filter" aria-label="Filter the layers">)"
                     R"(<div class="scroll"><table class="layers"><thead><tr>)";
  for (const std::string_view heading :
       {"#", "layer", "op", "output", "MACs", "cycles", "share", "fidelity", "plan"}) {
    html += fmt::format("<th>{}</th>", element("button", heading));
  }
  html += "</tr></thead><tbody>\n";
  const std::uint64_t total = cost.cycles();
  std::size_t position = 0;
  for (const model::Layer& layer : cost.layers) {
    ++position;
    const bool costed = layer.status == model::Layer::Status::Costed;
    html += fmt::format(
        "<tr class=\"{}\">{}{}{}{}{}{}{}{}{}</tr>\n", statusText(layer),
        numberCell(position, std::to_string(position)), element("td", layer.name),
        element("td", layer.op), element("td", shapeText(layer.outputShape)),
        numberCell(layer.macs,
                   layer.macs == 0 ? "" : render::withPrefix(static_cast<double>(layer.macs), "")),
        numberCell(layer.cycles(), std::to_string(layer.cycles())),
        shareCell(layer.cycles(), total),
        element("td", costed ? fidelityText(layer) : statusText(layer)), element("td", layer.plan));
  }
  return html + R"(</tbody></table></div><button class="more"></button>)";
}

std::string sectionHtml(const model::NetworkCost& cost) {
  return fmt::format(
      "<section>{}{}<div class=\"pair\">{}<div>{}{}</div></div>{}</section>\n", cardsHtml(cost),
      panel("Cycles per layer", phaseBars(cost)), panel("Roofline", roofline(cost)),
      panel("Cycles of the costliest operators", operatorsHtml(cost)),
      panel("Peak memory", memoryHtml(cost.memory)), panel("Layers", layersHtml(cost)));
}

} // namespace

std::string networkHtml(const NetworkReport& report) {
  std::vector<std::string> facts = report.inputs;
  facts.push_back(render::withPrefix(static_cast<double>(report.costs.front().macs()), "MAC"));
  std::string body = element("h1", report.name) + element("p", join(facts, " \u00b7 ")) + '\n';
  for (const std::string& warning : report.warnings) {
    body += fmt::format("<p class=\"panel alarm\">{}</p>\n", render::escapeMarkup(warning));
  }
  if (report.costs.size() > 1) {
    body += comparisonHtml(report);
  }
  for (const model::NetworkCost& cost : report.costs) {
    body += sectionHtml(cost);
  }
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
{}
<style>{}</style>
<noscript><style>.layers tbody {{ display: table-row-group !important }} nav, input, .more {{ display: none }}</style></noscript>
</head>
<body>
{}<p class="note">Estimated by vcost, not measured.</p>
<script>{}</script>
</body>
</html>
)",
                     element("title", report.name), kPageStyle.text, body, kPageScript.text);
}

} // namespace vcost::commands
