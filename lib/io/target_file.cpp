#include "io/target_file.hpp"

#include "core/following_rates.hpp"
#include "core/target_keys.hpp"
#include "core/text.hpp"
#include "io/encoding.hpp"
#include "io/field_reader.hpp"
#include "io/file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace vcost {
namespace {

using io::Json;
using io::JsonKind;

constexpr std::uint64_t kTargetFormatVersion = 1;
constexpr int kDeepestBase = 16;

struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

constexpr auto kBuiltinTargets = std::to_array<EmbeddedFile>({
#include "builtin_targets.inc"
});

const EmbeddedFile* findBuiltin(std::string_view name) {
  const auto* found =
      std::find_if(kBuiltinTargets.begin(), kBuiltinTargets.end(),
                   [&](const EmbeddedFile& file) { return equalsIgnoringCase(file.name, name); });
  return found == kBuiltinTargets.end() ? nullptr : found;
}

Setting settingOf(Json value, const std::string& key) {
  switch (value.kind()) {
  case JsonKind::Number:
    return {key, value.scalar().real()};
  case JsonKind::Boolean:
    return {key, value.boolean()};
  case JsonKind::String:
    return {key, value.string()};
  case JsonKind::Null:
    rejectKey(key, "is null, but it must have a value");
  case JsonKind::Object:
    rejectKey(key, "has an object in a list, which may hold numbers, booleans, texts and lists");
  case JsonKind::Array:
    break;
  }
  Settings items;
  items.reserve(value.size());
  for (const Json item : value) {
    items.push_back(settingOf(item, key));
  }
  return {key, std::move(items)};
}

void writeSetting(io::JsonWriter& json, const Setting& setting) {
  switch (setting.kind) {
  case Setting::Kind::Number:
    json.value(setting.number);
    break;
  case Setting::Kind::Boolean:
    json.value(setting.number != 0);
    break;
  case Setting::Kind::Text:
    json.value(setting.text);
    break;
  case Setting::Kind::List:
    json.beginArray();
    for (const Setting& item : setting.items) {
      writeSetting(json, item);
    }
    json.endArray();
  }
}

void flatten(Json value, const std::string& key, Settings& into) {
  if (!value.is(JsonKind::Object)) {
    into.push_back(settingOf(value, key));
    return;
  }
  for (const Json member : value) {
    flatten(member, fmt::format("{}.{}", key, member.key()), into);
  }
}

/// The built-in target that `target` only changes or adds to.
std::optional<Target> builtinBaseOf(const Target& target) {
  if (findBuiltin(target.name()) == nullptr) {
    return std::nullopt;
  }
  const Target base = Target::named(target.name());
  const auto isKept = [&](const Setting& each) { return target.setting(each.key) != nullptr; };
  return std::ranges::all_of(base.settings(), isKept) ? std::optional(base) : std::nullopt;
}

std::vector<std::string> namesIn(const Machines& machines) {
  std::vector<std::string> names = Target::builtinNames();
  for (const Declared<Target>& added : machines.targets()) {
    names.push_back(added.value->name());
  }
  return names;
}

Target readFile(const std::string& path, const Machines& machines, int depth,
                const std::string& namedBy = {});

/// `path` is where `text` came from; a base that is a file is found relative to it.
Target readDocument(std::string_view text, const std::string& path, const Machines& machines,
                    int depth) {
  io::JsonParser parser;
  const Json document = parser.parse(text);
  Settings settings = io::readSettings(document);
  const std::size_t nameStart = path.rfind('/') + 1;
  if (!path.empty()) {
    const std::string fileName = io::validUtf8(path.substr(nameStart));
    settings.insert(settings.begin(), {"name", fileName.substr(0, fileName.rfind(".json"))});
  }
  const std::optional<Json> base = document.find("base");
  if (!base) {
    return machines.make(settings);
  }
  const std::string baseName(base->string());
  if (!io::looksLikePath(baseName)) {
    return machines.change(io::namedTarget(baseName, machines), settings);
  }
  if (depth == kDeepestBase) {
    rejectKey("base", "leads back to this file, or through too many others");
  }
  const std::string folder = baseName.starts_with('/') ? "" : path.substr(0, nameStart);
  return machines.change(readFile(folder + baseName, machines, depth + 1, path), settings);
}

/// `namedBy` is the file whose base this is.
Target readFile(const std::string& path, const Machines& machines, int depth,
                const std::string& namedBy) {
  const std::string text = io::readText(path);
  try {
    return readDocument(text, path, machines, depth);
  } catch (const Error& error) {
    throw path == namedBy ? error : error.within(path);
  }
}

} // namespace

Target Target::named(std::string_view name) { return io::namedTarget(name, {}); }

std::vector<std::string> Target::builtinNames() {
  std::vector<std::string> names;
  names.reserve(kBuiltinTargets.size());
  for (const EmbeddedFile& file : kBuiltinTargets) {
    names.emplace_back(file.name);
  }
  return names;
}

Target Target::fromFile(const std::string& path) { return readFile(path, {}, 0); }

Target Target::fromJson(std::string_view json) { return readDocument(json, {}, {}, 0); }

Target Registry::target(const std::string& nameOrPath) const {
  return io::looksLikePath(nameOrPath) ? readFile(nameOrPath, *this, 0)
                                       : io::namedTarget(nameOrPath, *this);
}

std::vector<std::string> Registry::targets() const { return namesIn(*this); }

namespace io {

Settings readSettings(Json object) {
  io::checkVersion(object, kTargetFormatVersion);
  Settings settings;
  for (const Json member : object) {
    if (member.key() != "version" && member.key() != "base" && member.key() != "note") {
      flatten(member, std::string(member.key()), settings);
    }
  }
  return settings;
}

void readSetting(Json value, Settings& into) { flatten(value, std::string(value.key()), into); }

Setting parseSetting(std::string_view assignment) {
  const auto [key, text] = io::splitAssignment(assignment);
  if (equalsIgnoringCase(text, "true") || equalsIgnoringCase(text, "false")) {
    return {key, equalsIgnoringCase(text, "true")};
  }
  if (text.starts_with('[') && key != "name") {
    try {
      return settingOf(JsonParser().parse(text), std::string(key));
    } catch (const Error& error) {
      throw error.within(fmt::format("the list for the target key {}", inQuotes(key)));
    }
  }
  const std::optional<ValueView> number = io::parseNumber(text);
  return number ? Setting(key, number->real()) : Setting(key, text);
}

bool looksLikePath(std::string_view text) {
  return text.find_first_of("./") != std::string_view::npos;
}

Target namedTarget(std::string_view name, const Machines& machines) {
  if (const EmbeddedFile* file = findBuiltin(trimmed(name))) {
    return Target::fromJson(file->text);
  }
  for (const Declared<Target>& added : machines.targets()) {
    if (equalsIgnoringCase(added.name, trimmed(name))) {
      return *added.value;
    }
  }
  throw Error(ErrorCode::BadTarget,
              fmt::format("unknown target {}; {}", inQuotes(name),
                          suggest(name, "built-in targets", namesIn(machines))),
              "target");
}

void writeDerivedTarget(JsonWriter& json, const Target& target, std::string_view note) {
  const std::optional<Target> base = builtinBaseOf(target);
  json.beginObject().member("version", kTargetFormatVersion).member("note", note);
  if (base) {
    json.member("base", base->name());
  }
  // Rates that are left out will follow the clock and the SMs.
  const std::optional<Target> implied =
      base ? std::optional(base->with(ratesFollowing(*base, target))) : std::nullopt;
  for (const Setting& setting : target.settings()) {
    const Setting* inherited = implied ? implied->setting(setting.key) : nullptr;
    if (setting.key != "name" &&
        (inherited == nullptr || valueText(*inherited) != valueText(setting))) {
      writeSetting(json.key(setting.key), setting);
    }
  }
  json.endObject();
}

void writeTarget(io::JsonWriter& json, const Target& target) {
  json.beginObject().member("version", kTargetFormatVersion);
  for (const Setting& setting : target.settings()) {
    writeSetting(json.key(setting.key), setting);
  }
  json.endObject();
}

} // namespace io
} // namespace vcost
