#include "report/target_report.hpp"

#include "core/target_keys.hpp"
#include "report/table.hpp"
#include "report/units.hpp"
#include "targets/loader.hpp"

#include <fmt/core.h>

namespace vcost::report {

namespace {

double halfPeak(const Target& target) {
  if (target.isIpu()) {
    const IpuTarget& ipu = target.ipu();
    return 2 * (ipu.tiles * ipu.macsPerTileCycle(Type::Half, Type::Half)).real() * target.clockHz();
  }
  const GpuTarget& gpu = target.gpu();
  return gpu.matrixRate("f16").value_or(2 * (gpu.sms * gpu.fpusPerSm).real() * target.clockHz());
}

} // namespace

std::string targetText(const Target& target) {
  const std::vector<TargetKey> keys = targetKeys(target);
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
    table.add({name, target.architecture(), withPrefix(target.clockHz(), "Hz"),
               target.isIpu() ? fmt::format("{} tiles", target.ipu().tiles.value())
                              : fmt::format("{} SMs", target.gpu().sms.value()),
               withPrefix(halfPeak(target), "FLOP/s")});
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
