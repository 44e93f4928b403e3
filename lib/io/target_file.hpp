#pragma once

#include "io/json.hpp"
#include "io/json_writer.hpp"
#include "vcost/target.hpp"

#include <string>
#include <string_view>

namespace vcost::io {

/// The keys of a target object, less "version", "base" and "note". Nested objects give dotted keys.
[[nodiscard]] Settings readSettings(Json object);

/// Reads "key=value" as `--set` takes it.
[[nodiscard]] Setting parseSetting(std::string_view assignment);

[[nodiscard]] bool looksLikePath(std::string_view text);

/// A built-in target if one has this name, and otherwise a target file.
[[nodiscard]] Target loadByNameOrPath(const std::string& nameOrPath);

/// Writes a target object that needs no base.
void writeTarget(JsonWriter& json, const Target& target);

} // namespace vcost::io
