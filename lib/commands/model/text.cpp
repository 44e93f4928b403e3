#include "core/text.hpp"
#include "commands/model/listings.hpp"
#include "commands/model/summary.hpp"

#include <fmt/core.h>

namespace vcost::commands {

std::string networkText(const NetworkReport& report) {
  constexpr std::size_t kMostRows = 8;
  constexpr std::size_t kMostModules = 12;
  const Costings costings = report.costings;
  const model::NetworkCost& first = costings.front().cost;
  const std::string size = report.request
                               ? join(report.inputs, ", ")
                               : fmt::format("{} node{}, {} MACs{}", first.layers.size(),
                                             first.layers.size() == 1 ? "" : "s", first.macs(),
                                             mayLackMacs(first) ? " (partial)" : "");
  std::string text = fmt::format("{}: {}\n", printable(report.name), size);
  text += totalsListing(costings).text();
  for (const model::Costing& costing : costings) {
    text += stagesListing(costing).text();
  }
  text += operatorsListing(costings, kMostRows).text();
  text += modulesListing(costings, kMostModules).text();
  if (!report.request) { // The modules of a language model are its layers, with repeats gathered.
    text += repeatsListing(costings, kMostRows).text();
  }
  for (const model::Costing& costing : costings) {
    text += unmodelledListing(costing.cost, kMostRows).text();
  }
  return text;
}

} // namespace vcost::commands
