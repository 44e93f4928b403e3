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

using model::Layer;
using model::NetworkCost;
using Row = Listing::Row;

/// A label and its figure, which is empty if it does not apply to this target.
using Totals = std::vector<std::pair<std::string, std::string>>;

/// Nothing for no time.
std::string shareText(double seconds, const NetworkCost& cost) {
  return seconds == 0
             ? ""
             : fmt::format("{} ({})", timeText(seconds), render::percent(seconds / cost.seconds()));
}

std::string shareText(std::uint64_t cycles, const NetworkCost& cost) {
  return shareText(secondsOf(cycles, cost.target), cost);
}

Totals totalsOfTraining(const NetworkCost& cost, const model::TrainingTimes& times,
                        const std::string& time, const std::string& memory) {
  const bool hasTokens = times.tokensPerSecond != 0;
  return {{"step", time},
          {"  bubble", shareText(cost.stages.empty() ? 0 : times.bubbleSeconds, cost)},
          {"  communication", shareText(times.communicationSeconds, cost)},
          {"  recomputation", shareText(times.recomputationSeconds, cost)},
          {"  optimiser", shareText(times.optimizerSeconds, cost)},
          {hasTokens ? "tokens a second" : "samples a second",
           rateText(hasTokens ? times.tokensPerSecond : times.samplesPerSecond)},
          {"  for each device", hasTokens ? rateText(times.tokensPerSecondPerDevice) : ""},
          {"memory", memory},
          {"micro-batches", std::to_string(times.microBatches)}};
}

Totals leadingTotals(const NetworkCost& cost) {
  const std::string caveat = caveatText(cost);
  const std::string time = timeText(cost.seconds()) + caveat;
  const std::string memory = bytesText(cost.memory.total()) + ", " + fitText(cost.memory);
  const std::string rate = rateText(cost.runsPerSecond());
  const bool isStaged = !cost.stages.empty();
  if (cost.training) {
    return totalsOfTraining(cost, *cost.training, time, memory);
  }
  if (cost.generation) {
    const model::GenerationTimes& times = *cost.generation;
    const GroupCost all = wholeOf(cost).costIn(cost);
    const std::uint64_t queued = times.concurrency - times.running;
    const bool serves = times.concurrency != 0;
    const auto row = [&](const GenerationFigure& figure) {
      return Totals::value_type(figure.label, figureText(figure, cost) + caveat);
    };
    const std::string queue = queued == 0 ? "" : fmt::format(", of which {} queue", queued);
    const auto ofServer = [&](const GenerationFigure& figure) {
      return Totals::value_type(fmt::format("  {}", figure.label),
                                serves ? figureText(figure, cost) : "");
    };
    return {{"clients", serves ? std::to_string(times.concurrency) + queue : ""},
            row(kFirstToken),
            row(kTokenRate),
            ofServer(kDeviceRate),
            ofServer(kUserRate),
            {"memory", memory},
            row(kLaterToken),
            {"whole request", time},
            {"  prefill", shareText(all.prefill.cycles, cost)},
            {"  decoding", shareText(all.decoding().cycles, cost)},
            {"  waiting", shareText(cost.waitCycles, cost)},
            {"throughput", isStaged || serves ? rate + " requests a second" : ""}};
  }
  return {{"cycles", std::to_string(cost.cycles()) + caveat},
          {isStaged ? "latency" : "time", time},
          {"throughput", rate + " runs a second"},
          {"memory", memory}};
}

std::string trafficText(const NetworkCost& cost) {
  return !cost.target.number("onChipBytes")
             ? ""
             : fmt::format("{}; another {} stays on the chip", bytesText(cost.trafficBytes),
                           bytesText(cost.residentBytes));
}

Totals totalsOf(const NetworkCost& cost, std::size_t phasesShown) {
  Totals totals = leadingTotals(cost);
  totals.insert(totals.begin(), {"target", cost.target.name()});
  totals.insert(totals.end(),
                {{"runs on", cost.allDevices() == 1 ? "" : devicesText(cost)},
                 {"runtime", cost.runtime},
                 {"host transfers", cost.hostBytes == 0 ? "" : bytesText(cost.hostBytes)},
                 {"memory traffic", trafficText(cost)},
                 {"spent on", phasesText(cost.phases(), cost, phasesShown)},
                 {cost.training ? "share of peak (MFU)" : "share of peak",
                  render::percent(cost.shareOfPeak())},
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
  GroupTable(Costs costs, std::string alignment, Row headings)
      : costs_(costs), cycles_(costs.front().phases().total()), listing_{std::move(alignment)} {
    headings.emplace_back("share");
    if (costs_.size() == 1) {
      const bool generates = costs.front().generation.has_value();
      headings.insert(headings.end(), {generates ? "prefill" : "time",
                                       generates ? "decoding" : "throughput", "mostly"});
      listing_.alignment += "rrrl";
    } else {
      for (const NetworkCost& cost : costs_) {
        headings.push_back(cost.target.name());
      }
    }
    listing_.rows.push_back(std::move(headings));
  }

  void add(const Group& group, Row row) {
    const NetworkCost& first = costs_.front();
    const GroupCost total = group.costIn(first);
    row.push_back(render::percent(render::shareOf(total.cycles(), cycles_)));
    const bool isApart = costs_.size() == 1 && first.generation && total.cycles() != 0;
    for (const NetworkCost& cost : costs_.first(isApart ? 0 : costs_.size())) {
      row.push_back(groupTimeText(group, cost));
    }
    if (isApart) {
      row.insert(row.end(), {timeText(secondsOf(total.prefill.cycles, first.target)),
                             timeText(secondsOf(total.decoding().cycles, first.target)),
                             phasesText(total.phases, first, 1)});
    } else if (costs_.size() == 1) {
      const double seconds = secondsOf(total.cycles(), first.target);
      row.push_back(total.flops == 0 ? ""
                                     : render::withPrefix(total.flops.real() / seconds, "FLOP/s"));
      row.push_back(phasesText(total.phases, first, 1));
    }
    listing_.rows.push_back(std::move(row));
  }

  [[nodiscard]] Listing take() { return std::move(listing_); }

private:
  Costs costs_;
  std::uint64_t cycles_;
  Listing listing_;
};

} // namespace

std::string Listing::text() const {
  render::Table table(alignment);
  for (const Row& row : rows) {
    table.add(row);
  }
  return isEmpty() ? "" : '\n' + table.text();
}

Listing totalsListing(Costs costs) {
  Listing listing{std::string(costs.size() + 1, 'l')};
  for (const NetworkCost& cost : costs) {
    const Totals totals = totalsOf(cost, costs.size() == 1 ? kNamedPhases.size() : 2);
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

Listing stagesListing(const NetworkCost& cost) {
  Listing listing{
      "llrrrrr",
      {{"stages on " + cost.target.name(), "from", "nodes", "share", "time", "sends", "memory"}}};
  const std::uint64_t cycles = cost.training ? cost.cycles() : cost.phases().total();
  for (const model::Stage& stage : cost.stages) {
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
      listing.rows.push_back({part == "savedActivations" ? "saved activations" : std::string(part),
                              render::percent(render::shareOf(memory.*bytes, memory.total())),
                              bytesText(memory.*bytes)});
    }
  }
  return listing;
}

Listing operatorsListing(Costs costs, std::size_t most) {
  const NetworkCost& cost = costs.front();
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
  GroupTable table(costs, "lr", {"operator", "nodes"});
  for (const Group& group : groups) {
    table.add(group, {group.name, std::to_string(group.layers.size())});
  }
  return table.take();
}

Listing modulesListing(Costs costs, std::size_t most) {
  GroupTable table(costs, "l", {"module"});
  for (const Group& group : byModule(costs.front(), most)) {
    table.add(group, {std::string(2 * group.depth, ' ') + group.name.substr(group.sharedLetters)});
  }
  return table.take();
}

Listing repeatsListing(Costs costs, std::size_t most) {
  const NetworkCost& cost = costs.front();
  const Groups groups = byRepeats(cost);
  GroupTable table(costs, "lll", {"costliest layers", "op", "output"});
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
