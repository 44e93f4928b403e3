#pragma once

#include <string_view>

namespace vcost {

/// Whether this spelling of an element type is that of one format among several, as "e4m3" is of
/// the 8-bit floats.
[[nodiscard]] bool namesOneFormat(std::string_view text);

} // namespace vcost
