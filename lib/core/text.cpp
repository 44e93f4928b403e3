#include "core/text.hpp"

#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <boost/locale/utf.hpp>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <utility>

namespace vcost {
namespace {

constexpr std::size_t kLongestQuote = 120;

char lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

bool continuesUtf8(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80; }

/// The characters that drive a terminal, break a line, turn the direction of the text around them
/// or are no part of XML.
constexpr std::array<std::pair<char32_t, char32_t>, 7> kUnprintable{{{0x00, 0x1f},
                                                                     {0x7f, 0x9f},
                                                                     {0x061c, 0x061c},
                                                                     {0x200e, 0x200f},
                                                                     {0x2028, 0x202e},
                                                                     {0x2066, 0x2069},
                                                                     {0xfffe, 0xffff}}};

/// Insertions, deletions, substitutions and swaps of neighbours that turn `a` into `b`.
std::size_t editDistance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  std::vector<std::size_t> above = row;
  std::vector<std::size_t> twoAbove = row;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    twoAbove.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t substitution = above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, substitution});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], twoAbove[j - 2] + 1);
      }
    }
  }
  return row.back();
}

} // namespace

std::string lowercase(std::string_view text) {
  std::string result(text);
  std::transform(result.begin(), result.end(), result.begin(), lower);
  return result;
}

bool equalsIgnoringCase(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](char x, char y) { return lower(x) == lower(y); });
}

std::string_view trimmed(std::string_view text) {
  return boost::trim_copy_if(text, [](char letter) {
    return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n';
  });
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  boost::split(parts, text, [separator](char letter) { return letter == separator; });
  return parts;
}

std::string join(const std::vector<std::string>& items, std::string_view separator) {
  return fmt::format("{}", fmt::join(items, separator));
}

bool isShortFor(std::string_view shortName, std::string_view fullName) {
  if (shortName.size() > fullName.size()) {
    return false;
  }
  const std::size_t dropped = fullName.size() - shortName.size();
  return (dropped == 0 || fullName.substr(0, dropped).ends_with("::")) &&
         equalsIgnoringCase(shortName, fullName.substr(dropped));
}

std::string_view unqualified(std::string_view name) {
  const std::size_t colons = name.rfind("::");
  return colons == std::string_view::npos ? name : name.substr(colons + 2);
}

Character firstCharacter(std::string_view text) {
  namespace utf = boost::locale::utf;
  const char* end = text.data();
  const char32_t code = utf::utf_traits<char>::decode(end, text.data() + text.size());
  if (!utf::is_valid_codepoint(code)) {
    return {static_cast<unsigned char>(text.front()), 1, false, false};
  }
  const auto holds = [&](const auto& range) { return code >= range.first && code <= range.second; };
  return {code, static_cast<std::size_t>(end - text.data()), true,
          std::none_of(kUnprintable.begin(), kUnprintable.end(), holds)};
}

std::string printable(std::string_view text) {
  const auto isPlain = [](char letter) { return letter >= ' ' && letter <= '~'; };
  std::string result(text.begin(), std::find_if_not(text.begin(), text.end(), isPlain));
  text.remove_prefix(result.size());
  while (!text.empty()) {
    const Character next = firstCharacter(text);
    if (next.isPrintable) {
      result += text.substr(0, next.length);
    } else if (next.length == 1) {
      result += fmt::format("\\x{:02x}", std::uint32_t{next.code});
    } else {
      result += fmt::format("\\u{:04x}", std::uint32_t{next.code});
    }
    text.remove_prefix(next.length);
  }
  return result;
}

std::string shellWord(std::string_view text) {
  constexpr std::string_view kHarmless = "abcdefghijklmnopqrstuvwxyz0123456789_-+=.,:/@%";
  if (!text.empty() && lowercase(text).find_first_not_of(kHarmless) == std::string::npos) {
    return std::string(text);
  }
  const bool needsEscapes = printable(text) != text;
  std::string word = needsEscapes ? "$'" : "'";
  for (const char letter : text) {
    if (needsEscapes && (letter < ' ' || letter > '~' || letter == '\'' || letter == '\\')) {
      word += fmt::format("\\x{:02x}", static_cast<unsigned char>(letter));
    } else {
      word += letter == '\'' ? std::string(R"('\'')") : std::string(1, letter);
    }
  }
  return word + '\'';
}

std::string inQuotes(std::string_view text) {
  std::size_t length = std::min(text.size(), kLongestQuote);
  while (length != 0 && length < text.size() && continuesUtf8(text[length])) {
    --length;
  }
  return ('\'' + printable(text.substr(0, length))).append(length < text.size() ? "...'" : "'");
}

std::vector<std::string> nearest(std::string_view typed, const std::vector<std::string>& candidates,
                                 std::size_t most) {
  // Namespaces are left out: a shared one would make any two names look alike.
  const std::string wanted = lowercase(unqualified(typed).substr(0, kLongestQuote));
  const std::size_t tolerance = std::max<std::size_t>(1, wanted.size() / 3);
  std::vector<std::pair<std::size_t, std::size_t>> ranked;
  for (std::size_t i = 0; i != candidates.size(); ++i) {
    const std::string candidate = lowercase(unqualified(candidates[i]));
    const std::size_t distance = editDistance(wanted, candidate);
    const bool contained = wanted.size() >= 4 && candidate.find(wanted) != std::string::npos;
    if ((distance <= tolerance && distance < wanted.size()) || contained) {
      ranked.emplace_back(distance, i);
    }
  }
  std::sort(ranked.begin(), ranked.end());
  std::vector<std::string> best;
  for (std::size_t i = 0; i != std::min(most, ranked.size()); ++i) {
    best.push_back(candidates[ranked[i].second]);
  }
  return best;
}

std::string suggest(std::string_view typed, std::string_view plural,
                    const std::vector<std::string>& candidates) {
  if (const auto near = nearest(typed, candidates, 3); !near.empty()) {
    return fmt::format("did you mean {}?", join(near, " or "));
  }
  return candidates.empty() ? fmt::format("there are no {}", plural)
                            : fmt::format("the {} are {}", plural, join(candidates, ", "));
}

} // namespace vcost
