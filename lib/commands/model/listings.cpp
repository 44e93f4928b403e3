#include "commands/model/listings.hpp"

#include "commands/model/groups.hpp"
#include "commands/model/summary.hpp"
#include "render/table.hpp"
#include "render/units.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

namespace vcost::commands {
namespace {

using model::Costing;
using model::Layer;
using model::NetworkCost;
using Row = Listing::Row;

/// A label and its figure, which is empty if it does not apply to this target.
using Totals = std::vector<std::pair<std::string, std::string>>;

Totals leadingTotals(const Costing& costing) {
  const NetworkCost& cost = costing.cost;
  const std::string caveat = caveatText(cost);
  const std::string time = timeText(cost.seconds()) + caveat;
  const std::string memory = bytesText(cost.memory.total()) + ", " + fitText(cost.memory);
  const std::string rate = rateText(costing.runsPerSecond());
  const bool isStaged = !costing.stages.empty();
  if (const auto& times = costing.generation) {
    return {{"first token", timeText(times->firstTokenSeconds) + caveat},
            {"tokens a second", rateText(times->tokensPerSecond) + caveat},
            {"memory", memory},
            {"each later token", timeText(times->secondsPerToken) + caveat},
            {"whole request", time},
            {"throughput", isStaged ? rate + " requests a second" : ""}};
  }
  return {{"cycles", std::to_string(cost.cycles()) + caveat},
          {isStaged ? "latency" : "time", time},
          {"throughput", rate + " runs a second"},
          {"memory", memory}};
}

Totals totalsOf(const Costing& costing, std::size_t phasesShown) {
  const NetworkCost& cost = costing.cost;
  const model::Parallelism& parallelism = costing.parallelism;
  Totals totals = leadingTotals(costing);
  totals.insert(totals.begin(), {"target", cost.target.name()});
  totals.insert(
      totals.end(),
      {{"runs on", parallelism.devices * parallelism.stages == 1 ? "" : devicesText(parallelism)},
       {"runtime", costing.runtime},
       {"spent on", phasesText(cost.phases(), costing, phasesShown)},
       {"share of peak", render::percent(cost.shareOfPeak())},
       {"fidelity", std::string(spelling(cost.fidelity()))},
       {"unmodelled nodes", std::to_string(unmodelledLayers(cost).size())}});
  return totals;
}

/// The time of a group, or why it has none.
std::string groupTimeText(const Group& group, const NetworkCost& cost) {
  const auto isUnmodelled = [&](std::size_t index) {
    return cost.layers.at(index).status == Layer::Status::Unmodelled;
  };
  if (std::ranges::all_of(group.layers, isUnmodelled)) {
    return "unmodelled";
  }
  const std::uint64_t cycles = group.costIn(cost).cycles();
  return cycles == 0 ? "free" : timeText(secondsOf(cycles, cost.target));
}

/// Builds a table of groups: their own columns, and then their costs. One target gets the rate of
/// arithmetic and the longest phase too, and several a column of times each.
class GroupTable {
public:
  GroupTable(Costings costings, std::string alignment, Row headings)
      : costings_(costings), cycles_(costings.front().cost.cycles()),
        listing_{std::move(alignment)} {
    headings.emplace_back("share");
    if (costings_.size() == 1) {
      headings.insert(headings.end(), {"time", "throughput", "mostly"});
      listing_.alignment += "rrrl";
    } else {
      for (const Costing& costing : costings_) {
        headings.push_back(costing.cost.target.name());
      }
    }
    listing_.rows.push_back(std::move(headings));
  }

  void add(const Group& group, Row row) {
    const Costing& first = costings_.front();
    const GroupCost total = group.costIn(first.cost);
    row.push_back(render::percent(render::shareOf(total.cycles(), cycles_)));
    for (const Costing& costing : costings_) {
      row.push_back(groupTimeText(group, costing.cost));
    }
    if (costings_.size() == 1) {
      const double seconds = secondsOf(total.cycles(), first.cost.target);
      row.push_back(total.flops == 0 ? ""
                                     : render::withPrefix(total.flops.real() / seconds, "FLOP/s"));
      row.push_back(phasesText(total.phases, first, 1));
    }
    listing_.rows.push_back(std::move(row));
  }

  [[nodiscard]] Listing take() { return std::move(listing_); }

private:
  Costings costings_;
  std::uint64_t cycles_;
  Listing listing_;
};

std::string andMore(const std::string& first, std::size_t all) {
  return all == 1 ? first : fmt::format("{} and {} more", first, all - 1);
}

} // namespace

std::string Listing::text() const {
  render::Table table(alignment);
  for (const Row& row : rows) {
    table.add(row);
  }
  return isEmpty() ? "" : '\n' + table.text();
}

Listing totalsListing(Costings costings) {
  Listing listing{std::string(costings.size() + 1, 'l')};
  for (const Costing& costing : costings) {
    const Totals totals = totalsOf(costing, costings.size() == 1 ? kNamedPhases.size() : 2);
    for (std::size_t row = 0; row != totals.size(); ++row) {
      if (row == listing.rows.size()) {
        listing.rows.push_back({totals[row].first});
      }
      listing.rows[row].push_back(totals[row].second);
    }
  }
  std::erase_if(listing.rows, [](const Row& row) {
    return std::all_of(row.begin() + 1, row.end(),
                       [](const std::string& cell) { return cell.empty(); });
  });
  return listing;
}

Listing stagesListing(const Costing& costing) {
  const NetworkCost& cost = costing.cost;
  Listing listing{
      "llrrrrr",
      {{"stages on " + cost.target.name(), "from", "nodes", "share", "time", "sends", "memory"}}};
  const std::uint64_t cycles = cost.cycles();
  for (const model::Stage& stage : costing.stages) {
    listing.rows.push_back(
        {std::to_string(listing.rows.size()), cost.layers.at(stage.firstLayer).name,
         std::to_string(stage.layers), render::percent(render::shareOf(stage.cycles, cycles)),
         timeText(secondsOf(stage.cycles, cost.target)),
         stage.sentBytes == 0 ? "" : bytesText(stage.sentBytes),
         bytesText(stage.memory.total()) + (stage.memory.fits() ? "" : " (does not fit)")});
  }
  return listing;
}

Listing memoryListing(const model::Memory& memory) {
  Listing listing{"l", {{"holds", "share", "bytes"}}};
  for (const auto& [part, bytes] : kMemoryParts) {
    if (memory.*bytes != 0) {
      listing.rows.push_back({std::string(part),
                              render::percent(render::shareOf(memory.*bytes, memory.total())),
                              bytesText(memory.*bytes)});
    }
  }
  return listing;
}

Listing operatorsListing(Costings costings, std::size_t most) {
  const NetworkCost& cost = costings.front().cost;
  Groups groups = byOperator(cost);
  std::erase_if(groups, [&](const Group& group) { return group.costIn(cost).cycles() == 0; });
  if (groups.size() > most) {
    Group& rest = groups[most - 1];
    rest.name = fmt::format("{} others", groups.size() - most + 1);
    for (const Group& group : std::span(groups).subspan(most)) {
      rest.layers.insert(rest.layers.end(), group.layers.begin(), group.layers.end());
    }
    groups.resize(most);
  }
  GroupTable table(costings, "lr", {"operator", "nodes"});
  for (const Group& group : groups) {
    table.add(group, {group.name, std::to_string(group.layers.size())});
  }
  return table.take();
}

Listing modulesListing(Costings costings, std::size_t most) {
  GroupTable table(costings, "l", {"module"});
  for (const Group& group : byModule(costings.front().cost, most)) {
    table.add(group, {std::string(2 * group.depth, ' ') + group.name.substr(group.sharedLetters)});
  }
  return table.take();
}

Listing repeatsListing(Costings costings, std::size_t most) {
  const NetworkCost& cost = costings.front().cost;
  const Groups groups = byRepeats(cost);
  GroupTable table(costings, "lll", {"costliest layers", "op", "output"});
  for (const Group& group : std::span(groups).first(std::min(most, groups.size()))) {
    const Layer& layer = cost.layers[group.layers.front()];
    table.add(group, {andMore(group.name, group.layers.size()), operatorOf(layer),
                      shapeText(layer.outputShape)});
  }
  return table.take();
}

Listing unmodelledListing(const NetworkCost& cost, std::size_t most) {
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> places;
  std::vector<Layers> alike;
  for (const Layer* layer : unmodelledLayers(cost)) {
    const std::size_t place =
        places.try_emplace({layer->op, layer->plan}, alike.size()).first->second;
    alike.resize(places.size());
    alike[place].push_back(layer);
  }
  Listing listing{"lll", {{"unmodelled on " + cost.target.name(), "op", "why"}}};
  std::size_t unlisted = 0;
  for (const Layers& layers : alike) {
    const Layer& first = *layers.front();
    if (listing.rows.size() > most) {
      unlisted += layers.size();
    } else {
      listing.rows.push_back({andMore(first.name, layers.size()), first.op, first.plan});
    }
  }
  if (unlisted != 0) {
    listing.rows.push_back({fmt::format("and {} more", unlisted)});
  }
  return listing;
}

} // namespace vcost::commands
