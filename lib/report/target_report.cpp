#include "report/target_report.hpp"

#include "core/target_keys.hpp"
#include "report/table.hpp"
#include "report/units.hpp"
#include "targets/loader.hpp"

#include <fmt/core.h>

namespace vcost::report {

std::string targetText(const Target& target) {
  const std::vector<TargetKey> keys = targetKeys("ipu");
  Table table("lrw");
  for (const Setting& setting : target.settings()) {
    table.add({setting.key, valueText(setting), std::string(checkSetting(keys, setting).meaning)});
  }
  return table.text();
}

std::string targetJson(const Target& target) {
  std::string text;
  io::JsonWriter json(text);
  targets::writeTarget(json, target);
  return io::indented(text);
}

std::string builtinTargetsText() {
  Table table("llrrr");
  table.add({"name", "architecture", "clock", "cores", "peak, half"});
  for (const std::string& name : Target::builtinNames()) {
    const Target target = Target::named(name);
    const IpuTarget& ipu = target.ipu();
    const Count flopsPerCycle = 2 * ipu.tiles * ipu.macsPerTileCycle(Type::Half, Type::Half);
    table.add({name, target.architecture(), withPrefix(target.clockHz(), "Hz"),
               fmt::format("{} tiles", ipu.tiles.value()),
               withPrefix(flopsPerCycle.real() * target.clockHz(), "FLOP/s")});
  }
  return table.text();
}

std::string builtinTargetsJson() {
  std::string text;
  io::JsonWriter json(text);
  json.beginObject().key("targets").beginArray();
  for (const std::string& name : Target::builtinNames()) {
    targets::writeTarget(json, Target::named(name));
  }
  json.endArray().endObject();
  return text + '\n';
}

} // namespace vcost::report
