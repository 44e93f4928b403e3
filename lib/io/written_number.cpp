#include "io/written_number.hpp"

#include "core/text.hpp"
#include "io/json.hpp"

#include <algorithm>
#include <string>

namespace vcost::io {
namespace {

/// Threes, or the Indian twos before a last three: 1,234,567 and 12,34,567.
bool isGrouped(const std::vector<std::string_view>& groups) {
  const std::string_view lead = groups.front().substr(groups.front().starts_with('-') ? 1 : 0);
  const std::size_t inner = groups[1].size();
  return !lead.empty() && lead.size() <= inner && lead.front() != '0' &&
         groups.back().size() == 3 && (inner == 2 || inner == 3) &&
         std::all_of(groups.begin() + 1, groups.end() - 1,
                     [&](std::string_view group) { return group.size() == inner; });
}

} // namespace

std::optional<ValueView> parseWrittenNumber(std::string_view text, char decimalMark) {
  // Far more than any number takes, and replacing the separators takes quadratic time.
  constexpr std::size_t kLongestNumber = 1024;
  if (text.size() > kLongestNumber) {
    return std::nullopt;
  }
  std::string plain(text.substr(text.starts_with('+') ? 1 : 0));
  for (const std::string_view separator :
       {decimalMark == '.' ? "," : ".", "'", "\u2019", "\u00a0", "\u202f", "\u2009", "_"}) {
    for (std::size_t at = 0; (at = plain.find(separator, at)) != std::string::npos;) {
      plain.replace(at, separator.size(), " ");
    }
  }
  std::replace(plain.begin(), plain.end(), ',', '.');
  const std::size_t wholeEnd = std::min(plain.find_first_of(".eE"), plain.size());
  const std::vector<std::string_view> groups =
      split(std::string_view(plain).substr(0, wholeEnd), ' ');
  if (plain.find(' ', wholeEnd) != std::string::npos || (groups.size() > 1 && !isGrouped(groups))) {
    return std::nullopt;
  }
  std::erase(plain, ' ');
  return parseNumber(plain);
}

} // namespace vcost::io
