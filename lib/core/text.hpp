#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace vcost {

[[nodiscard]] std::string lowercase(std::string_view text);
[[nodiscard]] bool equalsIgnoringCase(std::string_view a, std::string_view b);
[[nodiscard]] std::string_view trimmed(std::string_view text);
[[nodiscard]] std::vector<std::string_view> split(std::string_view text, char separator);
[[nodiscard]] std::string join(const std::vector<std::string>& items, std::string_view separator);

/// Whether `shortName` is `fullName` less some leading namespaces, ignoring case.
[[nodiscard]] bool isShortFor(std::string_view shortName, std::string_view fullName);
/// What follows the last "::".
[[nodiscard]] std::string_view unqualified(std::string_view name);

/// A character of UTF-8 or, unless `isValid`, one stray byte.
struct Character {
  char32_t code = 0;
  std::size_t length = 1;
  bool isValid = true;
  bool isPrintable = true;
};

/// `text` must not be empty.
[[nodiscard]] Character firstCharacter(std::string_view text);

/// `text` with stray bytes, control characters and changes of direction escaped, so that it can
/// neither drive a terminal nor disguise what stands beside it.
[[nodiscard]] std::string printable(std::string_view text);
/// `text` as one printable word of a command that a user may paste into a shell.
[[nodiscard]] std::string shellWord(std::string_view text);
/// A user's text in quotes, fit for a message: printable, and cut if long.
[[nodiscard]] std::string inQuotes(std::string_view text);

/// The candidates that `typed` is most likely a misspelling of, best first; none if all are far
/// off.
[[nodiscard]] std::vector<std::string>
nearest(std::string_view typed, const std::vector<std::string>& candidates, std::size_t most);

/// "did you mean x?" if a candidate is near `typed`, and otherwise "the `plural` are x, y, z".
[[nodiscard]] std::string suggest(std::string_view typed, std::string_view plural,
                                  const std::vector<std::string>& candidates);

} // namespace vcost
