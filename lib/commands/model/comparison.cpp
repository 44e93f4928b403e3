#include "commands/model/comparison.hpp"

#include "commands/model/groups.hpp"
#include "commands/model/summary.hpp"
#include "core/text.hpp"
#include "io/csv_writer.hpp"
#include "io/json_writer.hpp"
#include "render/units.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace vcost::commands {
namespace {

struct OperatorChange {
  std::string op{};
  GroupCost before{};
  GroupCost after{};

  [[nodiscard]] std::uint64_t cyclesChanged() const {
    return std::max(before.cycles(), after.cycles()) - std::min(before.cycles(), after.cycles());
  }
};

/// Every operator of either side, the largest change of time first.
std::vector<OperatorChange> operatorChanges(const Comparison& comparison, std::size_t target) {
  std::map<std::string, OperatorChange> byName;
  const auto add = [&](const Comparison::Side& side, GroupCost OperatorChange::* member) {
    const model::NetworkCost& cost = side.report.costs.at(target);
    for (const Group& group : byOperator(cost)) {
      byName.try_emplace(group.name, OperatorChange{group.name}).first->second.*member =
          group.costIn(cost);
    }
  };
  add(comparison.before, &OperatorChange::before);
  add(comparison.after, &OperatorChange::after);
  std::vector<OperatorChange> changes;
  changes.reserve(byName.size());
  for (const auto& [op, change] : byName) {
    changes.push_back(change);
  }
  std::ranges::sort(changes, [](const OperatorChange& a, const OperatorChange& b) {
    return std::tuple(b.cyclesChanged(), b.after.cycles(), a.op) <
           std::tuple(a.cyclesChanged(), a.after.cycles(), b.op);
  });
  return changes;
}

std::string relativeChangeText(double before, double after) {
  if (before == after) {
    return "same";
  }
  return before == 0 ? "new" : fmt::format("{:+.1f}%", 100 * (after / before - 1));
}

/// Three cells: before, after and the difference.
void addChange(Listing::Row& row, double before, double after, std::string_view unit) {
  for (const double amount : {before, after}) {
    row.push_back(amount == 0 ? "" : render::withPrefix(amount, unit));
  }
  row.push_back(before == after
                    ? "same"
                    : (after > before ? "+" : "") + render::withPrefix(after - before, unit));
}

const Target& targetAt(const Comparison& comparison, std::size_t target) {
  return comparison.before.report.costs.at(target).target;
}

} // namespace

std::vector<std::string> Comparison::warnings() const {
  const std::set<std::string_view> earlier(before.report.warnings.begin(),
                                           before.report.warnings.end());
  const std::set<std::string_view> later(after.report.warnings.begin(),
                                         after.report.warnings.end());
  std::vector<std::string> all;
  all.reserve(earlier.size() + later.size());
  for (const std::string& warning : before.report.warnings) {
    all.push_back(later.contains(warning) ? warning : before.path + ": " + warning);
  }
  for (const std::string& warning : after.report.warnings) {
    if (!earlier.contains(warning)) {
      all.push_back(after.path + ": " + warning);
    }
  }
  return all;
}

Listing changedTotals(const Comparison& comparison, std::size_t target) {
  const model::NetworkCost& before = comparison.before.report.costs.at(target);
  const model::NetworkCost& after = comparison.after.report.costs.at(target);
  Listing listing{"l", {{"on " + before.target.name(), "before", "after", "change"}}};
  const auto add = [&](std::string label, std::string_view unit, const auto& figure,
                       const auto& mark) {
    const auto earlier = static_cast<double>(figure(before));
    const auto later = static_cast<double>(figure(after));
    if (earlier != 0 || later != 0) {
      listing.rows.push_back({std::move(label), render::withPrefix(earlier, unit) + mark(before),
                              render::withPrefix(later, unit) + mark(after),
                              relativeChangeText(earlier, later)});
    }
  };
  using Side = const model::NetworkCost&;
  const auto unmarked = [](const model::NetworkCost& /*cost*/) { return ""; };
  add("time", "s", [](Side side) { return side.seconds(); }, caveatText);
  for (const GenerationFigure& figure : kGenerationFigures) {
    if (figure.isTime && before.generation && after.generation) {
      add(
          fmt::format("  {}", figure.label), "s",
          [&](Side side) {
            return side.generation.value_or(model::GenerationTimes()).*figure.value;
          },
          unmarked);
    }
  }
  const auto served = [](Side side) { return side.generation.value_or(model::GenerationTimes()); };
  add("clients", "", [&](Side side) { return served(side).concurrency; }, unmarked);
  add(
      "tokens a second", "",
      [&](Side side) {
        return side.training ? side.training->tokensPerSecond : served(side).tokensPerSecond;
      },
      unmarked);
  add("memory", "B", [](Side side) { return side.memory.total(); }, unmarked);
  for (const MemoryPart& part : kMemoryParts) {
    add(
        fmt::format("  {}", part.key), "B", [&](Side side) { return side.memory.*part.bytes; },
        unmarked);
  }
  add(
      "work", "MAC", [](Side side) { return side.realMacs(); },
      [](const model::NetworkCost& cost) { return mayLackMacs(cost) ? " (partial)" : ""; });
  return listing;
}

Listing changedOperators(const Comparison& comparison, std::size_t target, std::size_t most) {
  std::vector<OperatorChange> changes = operatorChanges(comparison, target);
  std::erase_if(changes, [](const OperatorChange& change) {
    return change.before.cycles() == 0 && change.after.cycles() == 0;
  });
  if (changes.size() > most) {
    OperatorChange& rest = changes[most - 1];
    rest.op = fmt::format("{} others", changes.size() - most + 1);
    for (const OperatorChange& change : std::span(changes).subspan(most)) {
      rest.before += change.before;
      rest.after += change.after;
    }
    changes.resize(most);
  }
  const Target& machine = targetAt(comparison, target);
  Listing listing{
      "l", {{"operator", "time before", "after", "change", "bytes before", "after", "change"}}};
  for (const auto& [op, before, after] : changes) {
    Listing::Row& row = listing.rows.emplace_back(Listing::Row{op});
    addChange(row, secondsOf(before.cycles(), machine), secondsOf(after.cycles(), machine), "s");
    addChange(row, before.bytes.real(), after.bytes.real(), "B");
  }
  return listing;
}

std::string comparisonText(const Comparison& comparison) {
  constexpr std::size_t kMostOperators = 12;
  std::string text = fmt::format("before: {}\nafter:  {}\n", printable(comparison.before.path),
                                 printable(comparison.after.path));
  for (std::size_t target = 0; target != comparison.before.report.costs.size(); ++target) {
    text += changedTotals(comparison, target).text();
    text += changedOperators(comparison, target, kMostOperators).text();
  }
  return text;
}

std::string comparisonJson(const Comparison& comparison) {
  return io::jsonLine([&](io::JsonWriter& json) {
    json.beginObject().array("warnings", comparison.warnings()).key("changes").beginArray();
    for (std::size_t index = 0; index != comparison.before.report.costs.size(); ++index) {
      const Target& target = targetAt(comparison, index);
      for (const auto& [op, before, after] : operatorChanges(comparison, index)) {
        json.beginObject().member("target", target.name()).member("op", op);
        before.writeMembers(json.key("before").beginObject(),
                            comparison.before.report.costs.at(index));
        after.writeMembers(json.endObject().key("after").beginObject(),
                           comparison.after.report.costs.at(index));
        json.endObject().endObject();
      }
    }
    writeNetwork(json.endArray().key("before"), comparison.before.report);
    writeNetwork(json.key("after"), comparison.after.report);
    json.endObject();
  });
}

std::string comparisonCsv(const Comparison& comparison) {
  std::string text = io::csvRecord({"target", "op", "nodesBefore", "nodesAfter", "secondsBefore",
                                    "secondsAfter", "bytesBefore", "bytesAfter"});
  for (std::size_t index = 0; index != comparison.before.report.costs.size(); ++index) {
    const Target& target = targetAt(comparison, index);
    for (const auto& [op, before, after] : operatorChanges(comparison, index)) {
      text += io::csvRecord(
          {target.name(), op, std::to_string(before.nodes), std::to_string(after.nodes),
           fmt::format("{}", secondsOf(before.cycles(), target)),
           fmt::format("{}", secondsOf(after.cycles(), target)),
           std::to_string(before.bytes.value()), std::to_string(after.bytes.value())});
    }
  }
  return text;
}

} // namespace vcost::commands
