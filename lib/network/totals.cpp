#include "network/totals.hpp"

#include "core/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::model {
namespace {

/// Each once, with the first of the layers that raised it.
void addWarnings(NetworkCost& cost, std::span<const Runs> runs, std::span<const Layer> layers) {
  cost.warnings = runs.front().first->compiled().warnings(runs.front().first->charges());
  std::vector<Priced::Raised> raised;
  for (const auto& [priced, times] : runs) {
    priced->appendWarnings(raised);
  }
  std::ranges::sort(raised);
  raised.erase(std::unique(raised.begin(), raised.end()), raised.end());
  for (auto first = raised.begin(), end = first; first != raised.end(); first = end) {
    const auto [warning, source] = *first;
    end = std::ranges::upper_bound(first, raised.end(), warning, {}, &Priced::Raised::first);
    const std::string others = end - first > 1 ? fmt::format(" and {} more", end - first - 1) : "";
    cost.warnings.push_back(
        inQuotes(layers[source].name).append(others).append(": ").append(warning));
  }
}

} // namespace

void addTotals(NetworkCost& cost, std::span<const Runs> runs, std::span<const Layer> layers,
               const Setting& setting, const Machine::Limits& limits) {
  double macs = 0;
  double secondsAtPeak = 0;
  for (const auto& [priced, times] : runs) {
    const Priced::Totals& own = priced->totals();
    macs += times.real() * own.macs;
    secondsAtPeak += times == 0 ? 0 : times.real() * own.secondsAtPeak;
    cost.elementwiseFlops = (cost.elementwiseFlops + times * own.elementwiseFlops).value();
    cost.collectiveBytes = (cost.collectiveBytes + times * own.collectiveBytes).value();
    cost.trafficBytes = (cost.trafficBytes + times * own.trafficBytes).value();
    cost.residentBytes = (cost.residentBytes + times * own.residentBytes).value();
    if (setting.options->keepsGraphs) {
      cost.graphs.push_back(priced->compiled().graph.network());
    }
  }
  // The rate at which the machine would do the products if each ran at its own type's peak.
  cost.peakFlopsPerSecond = secondsAtPeak == 0 ? limits.flopsPerSecond : 2 * macs / secondsAtPeak;
  cost.peakBytesPerSecond = limits.bytesPerSecond;
  cost.devices = runs.front().first->compiled().devices().value();
  cost.copies = cost.replicas = setting.options->replicas;
  if (const Runtime* runtime = setting.machine->runtime()) {
    cost.runtime = runtime->name;
  }
  addWarnings(cost, runs, layers);
}

} // namespace vcost::model
