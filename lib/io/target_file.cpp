#include "io/target_file.hpp"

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

void flatten(Json value, const std::string& key, Settings& into) {
  switch (value.kind()) {
  case JsonKind::Object:
    for (const Json member : value) {
      flatten(member, fmt::format("{}.{}", key, member.key()), into);
    }
    return;
  case JsonKind::Number:
    into.emplace_back(key, value.scalar().real());
    return;
  case JsonKind::Boolean:
    into.emplace_back(key, value.boolean());
    return;
  case JsonKind::String:
    into.emplace_back(key, value.string());
    return;
  case JsonKind::Null:
  case JsonKind::Array:
    break;
  }
  rejectKey(key, fmt::format("is {}, but it must have one value",
                             value.is(JsonKind::Null) ? "null" : "a list"));
}

Target readFile(const std::string& path, int depth, const std::string& namedBy = {});

/// `path` is where `text` came from; a base that is a file is found relative to it.
Target readDocument(std::string_view text, const std::string& path, int depth) {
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
    return Target(settings);
  }
  const std::string baseName(base->string());
  if (!io::looksLikePath(baseName)) {
    return Target::named(baseName).with(settings);
  }
  if (depth == kDeepestBase) {
    rejectKey("base", "leads back to this file, or through too many others");
  }
  const std::string folder = baseName.starts_with('/') ? "" : path.substr(0, nameStart);
  return readFile(folder + baseName, depth + 1, path).with(settings);
}

/// `namedBy` is the file whose base this is.
Target readFile(const std::string& path, int depth, const std::string& namedBy) {
  const std::string text = io::readText(path);
  try {
    return readDocument(text, path, depth);
  } catch (const Error& error) {
    throw path == namedBy ? error : error.within(path);
  }
}

} // namespace

Target Target::named(std::string_view name) {
  const EmbeddedFile* file = findBuiltin(trimmed(name));
  if (file == nullptr) {
    throw Error(ErrorCode::BadTarget,
                fmt::format("unknown target {}; {}", inQuotes(name),
                            suggest(name, "built-in targets", builtinNames())),
                "target");
  }
  return fromJson(file->text);
}

std::vector<std::string> Target::builtinNames() {
  std::vector<std::string> names;
  names.reserve(kBuiltinTargets.size());
  for (const EmbeddedFile& file : kBuiltinTargets) {
    names.emplace_back(file.name);
  }
  return names;
}

Target Target::fromFile(const std::string& path) { return readFile(path, 0); }

Target Target::fromJson(std::string_view json) { return readDocument(json, {}, 0); }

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

Setting parseSetting(std::string_view assignment) {
  const auto [key, text] = io::splitAssignment(assignment);
  if (equalsIgnoringCase(text, "true") || equalsIgnoringCase(text, "false")) {
    return {key, equalsIgnoringCase(text, "true")};
  }
  const std::optional<ValueView> number = io::parseNumber(text);
  return number ? Setting(key, number->real()) : Setting(key, text);
}

bool looksLikePath(std::string_view text) {
  return text.find_first_of("./") != std::string_view::npos;
}

Target loadByNameOrPath(const std::string& nameOrPath) {
  return looksLikePath(nameOrPath) ? Target::fromFile(nameOrPath) : Target::named(nameOrPath);
}

void writeTarget(io::JsonWriter& json, const Target& target) {
  json.beginObject().member("version", kTargetFormatVersion);
  for (const Setting& setting : target.settings()) {
    json.key(setting.key);
    if (setting.kind == Setting::Kind::Text) {
      json.value(setting.text);
    } else if (setting.kind == Setting::Kind::Boolean) {
      json.value(setting.number != 0);
    } else {
      json.value(setting.number);
    }
  }
  json.endObject();
}

} // namespace io
} // namespace vcost
