#include "commands/targets.hpp"

#include "commands/calibrated_sets.hpp"
#include "core/builtin_kinds.hpp"
#include "core/target_data.hpp"
#include "core/target_keys.hpp"
#include "core/text.hpp"
#include "io/target_file.hpp"
#include "render/table.hpp"
#include "render/units.hpp"

#include <map>
#include <tuple>

namespace vcost::commands {

namespace {

std::string halfPeakText(const Target& target) {
  const double peak = target.peakRate(Element::F16);
  return peak == 0 ? "" : render::withPrefix(peak, "FLOP/s");
}

struct NamedTarget {
  Target target;
  std::vector<std::string> aliases;
};

/// By kind, with that of the default target first. A name that differs from its target's own is
/// listed as an alias.
std::vector<NamedTarget> distinctTargets(const Registry& registry) {
  std::map<std::tuple<bool, std::string, std::string>, NamedTarget> sorted;
  for (const std::string& name : registry.targets()) {
    const Target target = registry.target(name);
    const std::tuple place{target.kind() != kIpuKind, target.kind(), target.name()};
    NamedTarget& entry = sorted.try_emplace(place, NamedTarget{target, {}}).first->second;
    if (name != target.name()) {
      entry.aliases.push_back(name);
    }
  }
  std::vector<NamedTarget> distinct;
  distinct.reserve(sorted.size());
  for (auto& [place, entry] : sorted) {
    distinct.push_back(std::move(entry));
  }
  return distinct;
}

void writeCalibratedSets(io::JsonWriter& json, const std::string& name,
                         const CalibratedSets& sets) {
  if (sets.empty()) {
    return;
  }
  json.key(name).beginObject();
  for (const auto& [set, lender] : sets) {
    json.key(set).beginObject().member(
        "fidelity", spelling(lender.empty() ? Fidelity::Fitted : Fidelity::Rough));
    if (!lender.empty()) {
      json.member("from", lender);
    }
    json.endObject();
  }
  json.endObject();
}

} // namespace

std::string targetText(const Target& target) {
  const std::vector<TargetKey>& keys = detail::TargetData::of(target).kind->keys;
  render::Table table("lrw");
  for (const Setting& setting : target.settings()) {
    table.add({setting.key, valueText(setting), findKey(keys, setting.key)->meaning});
  }
  return table.text();
}

std::string calibratedSetsText(const Registry& registry, const Target& target) {
  const CalibratedSets sets = calibratedSets(registry, target);
  render::Table table("ll");
  table.add({"set", "calibration"});
  for (const auto& [set, lender] : sets) {
    table.add({set, lender.empty() ? "fitted" : "rough (from " + lender + ')'});
  }
  return sets.empty() ? "" : '\n' + table.text();
}

std::string targetJson(const Target& target) {
  return io::indented([&](io::JsonWriter& json) { io::writeTarget(json, target); });
}

std::string namedTargetsText(const Registry& registry) {
  render::Table table("lllrrrl");
  table.add({"name", "alias", "architecture", "clock", "cores", "peak, half", "calibration"});
  for (const auto& [target, aliases] : distinctTargets(registry)) {
    table.add({target.name(), join(aliases, ", "), target.architecture(),
               render::withPrefix(target.clockHz(), "Hz"),
               std::string(target.text("cores").value_or("")), halfPeakText(target),
               calibrationSummary(calibratedSets(registry, target), target)});
  }
  return table.text();
}

std::string namedTargetsJson(const Registry& registry) {
  return io::jsonLine([&](io::JsonWriter& json) {
    json.beginObject().key("targets").beginArray();
    const std::vector<NamedTarget> named = distinctTargets(registry);
    for (const NamedTarget& each : named) {
      io::writeTarget(json, each.target);
    }
    json.endArray().key("aliases").beginObject();
    for (const auto& [target, aliases] : named) {
      for (const std::string& alias : aliases) {
        json.member(alias, target.name());
      }
    }
    json.endObject().key("calibrations").beginObject();
    for (const NamedTarget& each : named) {
      writeCalibratedSets(json, each.target.name(), calibratedSets(registry, each.target));
    }
    json.endObject().endObject();
  });
}

} // namespace vcost::commands
