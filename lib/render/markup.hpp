#pragma once

#include <array>
#include <string>
#include <string_view>

namespace vcost::render {

/// `text` as it may stand in an element or attribute of HTML or SVG.
[[nodiscard]] std::string escapeMarkup(std::string_view text);

/// Okabe and Ito's colours, which people with colour blindness can tell apart.
inline constexpr std::array<std::string_view, 8> kPalette{
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555", "#b8a900"};

} // namespace vcost::render
