#include "commands/targets.hpp"

#include "core/target_keys.hpp"
#include "core/text.hpp"
#include "io/target_file.hpp"
#include "render/table.hpp"
#include "render/units.hpp"

#include <fmt/core.h>

#include <map>

namespace vcost::commands {

namespace {

double halfPeak(const Target& target) {
  if (target.isIpu()) {
    const IpuTarget& ipu = target.ipu();
    return 2 * (ipu.tiles * ipu.macsPerTileCycle(Type::Half, Type::Half)).real() * target.clockHz();
  }
  const GpuTarget& gpu = target.gpu();
  return gpu.matrixRate("f16").value_or(2 * (gpu.sms * gpu.fpusPerSm).real() * target.clockHz());
}

struct BuiltinTarget {
  Target target;
  std::vector<std::string> aliases;
};

/// IPUs first. A built-in name whose target goes by another is an alias of that one.
std::vector<BuiltinTarget> distinctBuiltins() {
  std::map<std::pair<bool, std::string>, BuiltinTarget> byName;
  for (const std::string& name : Target::builtinNames()) {
    const Target target = Target::named(name);
    BuiltinTarget& entry =
        byName.try_emplace({target.isGpu(), target.name()}, BuiltinTarget{target, {}})
            .first->second;
    if (name != target.name()) {
      entry.aliases.push_back(name);
    }
  }
  std::vector<BuiltinTarget> distinct;
  distinct.reserve(byName.size());
  for (auto& [key, entry] : byName) {
    distinct.push_back(std::move(entry));
  }
  return distinct;
}

} // namespace

std::string targetText(const Target& target) {
  const std::vector<TargetKey> keys = targetKeys(target);
  render::Table table("lrw");
  for (const Setting& setting : target.settings()) {
    table.add({setting.key, valueText(setting), std::string(checkSetting(keys, setting).meaning)});
  }
  return table.text();
}

std::string targetJson(const Target& target) {
  return io::indented([&](io::JsonWriter& json) { io::writeTarget(json, target); });
}

std::string builtinTargetsText() {
  render::Table table("lllrrr");
  table.add({"name", "alias", "architecture", "clock", "cores", "peak, half"});
  for (const auto& [target, aliases] : distinctBuiltins()) {
    table.add({target.name(), join(aliases, ", "), target.architecture(),
               render::withPrefix(target.clockHz(), "Hz"),
               target.isIpu() ? fmt::format("{} tiles", target.ipu().tiles.value())
                              : fmt::format("{} SMs", target.gpu().sms.value()),
               render::withPrefix(halfPeak(target), "FLOP/s")});
  }
  return table.text();
}

std::string builtinTargetsJson() {
  std::string text;
  io::JsonWriter json(text);
  json.beginObject().key("targets").beginArray();
  const std::vector<BuiltinTarget> builtins = distinctBuiltins();
  for (const BuiltinTarget& builtin : builtins) {
    io::writeTarget(json, builtin.target);
  }
  json.endArray().key("aliases").beginObject();
  for (const auto& [target, aliases] : builtins) {
    for (const std::string& alias : aliases) {
      json.member(alias, target.name());
    }
  }
  json.endObject().endObject();
  return text + '\n';
}

} // namespace vcost::commands
