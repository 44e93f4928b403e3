#pragma once

#include "core/machines.hpp"
#include "io/json.hpp"
#include "io/json_writer.hpp"
#include "vcost/target.hpp"

#include <string>
#include <string_view>

namespace vcost::io {

/// The keys of a target object, less "version", "base" and "note". Nested objects give dotted keys.
[[nodiscard]] Settings readSettings(Json object);

/// Adds one member of such an object, under its own key.
void readSetting(Json value, Settings& into);

/// Reads "key=value" as `--set` takes it.
[[nodiscard]] Setting parseSetting(std::string_view assignment);

[[nodiscard]] bool looksLikePath(std::string_view text);

/// A built-in target, or one that a module has added.
[[nodiscard]] Target namedTarget(std::string_view name, const Machines& machines);

/// Writes a target object of the keys in which `target` differs from the built-in one of its name,
/// or else of all its keys. It holds no name, and so will take that of its file.
void writeDerivedTarget(JsonWriter& json, const Target& target, std::string_view note);

/// Writes a target object that needs no base.
void writeTarget(JsonWriter& json, const Target& target);

} // namespace vcost::io
