#include "vcost/layout.hpp"

#include "core/text.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <array>

namespace vcost {
namespace {

constexpr std::array<std::string_view, 8> kLayoutNames{
    "OnePtr",      "Span",         "ShortSpan",      "ScaledPtr32",
    "ScaledPtr64", "ScaledPtr128", "DeltaNElements", "DeltaN"};

Layout parseLayout(std::string_view text) {
  for (std::size_t i = 0; i != kLayoutNames.size(); ++i) {
    if (equalsIgnoringCase(text, kLayoutNames[i])) {
      return static_cast<Layout>(i);
    }
  }
  throw Error(ErrorCode::BadField,
              fmt::format("unknown layout {}; {}", inQuotes(text),
                          suggest(text, "layouts", {kLayoutNames.begin(), kLayoutNames.end()})));
}

} // namespace

std::string_view spelling(Layout layout) {
  return kLayoutNames.at(static_cast<std::size_t>(layout));
}

Layouts::Layouts(std::initializer_list<Layout> levels) {
  for (const Layout level : levels) {
    append(level);
  }
}

Layouts Layouts::parse(std::string_view text) {
  Layouts layouts;
  for (const std::string_view level : split(text, ',')) {
    layouts.append(parseLayout(trimmed(level)));
  }
  return layouts;
}

void Layouts::throwTooDeep() {
  throw Error(ErrorCode::BadField,
              fmt::format("a field has layouts for at most {} levels of nesting", kMaxDepth));
}

} // namespace vcost
