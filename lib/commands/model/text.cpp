#include "core/text.hpp"
#include "commands/model/launches.hpp"
#include "commands/model/listings.hpp"
#include "commands/model/summary.hpp"

#include <fmt/core.h>

namespace vcost::commands {

std::string networkText(const NetworkReport& report) {
  constexpr std::size_t kMostRows = 8;
  constexpr std::size_t kMostModules = 12;
  const Costs costs = report.costs;
  const model::NetworkCost& first = costs.front();
  const std::string size =
      report.request ? join(report.inputs, ", ")
                     : fmt::format("{} node{}, {} MACs{}", first.layers.size(),
                                   first.layers.size() == 1 ? "" : "s", macsOf(first).text(),
                                   mayLackMacs(first) ? " (partial)" : "");
  std::string text = fmt::format("{}: {}\n", printable(report.name), size);
  text += totalsListing(costs).text();
  for (const model::NetworkCost& cost : costs) {
    text += cost.training ? memoryListing(cost.memory).text() : "";
    text += stagesListing(cost).text();
  }
  text += operatorsListing(costs, kMostRows).text();
  text += modulesListing(costs, kMostModules).text();
  if (!report.request) { // The modules of a language model are its layers, with repeats gathered.
    text += repeatsListing(costs, kMostRows).text();
  }
  for (const model::NetworkCost& cost : costs) {
    text += unmodelledListing(cost, kMostRows).text();
    text += report.listsLaunches ? launchesListing(cost).text() : "";
  }
  return text;
}

std::string graphsText(const NetworkReport& report) {
  std::vector<std::string> texts;
  for (const model::NetworkCost& cost : report.costs) {
    for (const model::Network& graph : cost.graphs) {
      texts.push_back(fmt::format("# {} on {}\n{}", printable(report.name),
                                  printable(cost.target.name()), model::graphText(graph, true)));
    }
  }
  return join(texts, "\n");
}

} // namespace vcost::commands
