#pragma once

#include <cstddef>
#include <string_view>

namespace vcost::render {

/// The columns that UTF-8 text takes in a terminal: two for a wide character, and none for a
/// combining one. It does not depend on the program's locale.
[[nodiscard]] std::size_t displayWidth(std::string_view text);

} // namespace vcost::render
