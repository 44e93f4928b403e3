#pragma once

#include <algorithm>
#include <cctype>
#include <string_view>

namespace vcost {

[[nodiscard]] inline bool isIdentifier(std::string_view text) {
  const auto isLetter = [](unsigned char letter) {
    return letter < 0x80 && (std::isalnum(letter) != 0 || letter == '_');
  };
  return !text.empty() && (text.front() < '0' || text.front() > '9') &&
         std::ranges::all_of(text, isLetter);
}

} // namespace vcost
