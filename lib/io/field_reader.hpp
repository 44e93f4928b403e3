#pragma once

// Fields as JSON and the command line spell them. Failures throw BadField and name the field.

#include "io/json.hpp"
#include "vcost/value.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace vcost::io {

/// A number, a boolean, a list or a list of lists. Null is a field without a value.
[[nodiscard]] Value readValue(std::string_view field, Json json);

/// Gives the field that its key names a layout, or a list of one for each level.
void readLayouts(Json layouts, Fields& into);

/// Replaces `into` with the "fields" and "layouts" objects of a query.
void readFields(std::optional<Json> values, std::optional<Json> layouts, Fields& into);

/// Reads `1024`, `1e3`, `true`, `64,7`, `[64]` or `[[0,5,0],[8,5,8]]`.
[[nodiscard]] Value parseValue(std::string_view field, std::string_view text);

/// Gives `field` the layouts that `text` names, adding it without a value if it is not there.
void setLayouts(Fields& fields, std::string_view field, std::string_view text);
void setLayouts(Fields& fields, std::string_view field, Layouts layouts);

/// The name of each level's layout.
[[nodiscard]] std::vector<std::string> levelsOf(Layouts layouts);

/// Splits "name=value". Throws BadInput if `text` is not of that form.
[[nodiscard]] std::pair<std::string_view, std::string_view> splitAssignment(std::string_view text);

} // namespace vcost::io
