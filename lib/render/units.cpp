#include "render/units.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

namespace vcost::render {

std::string withPrefix(double amount, std::string_view unit) {
  constexpr std::array<std::string_view, 10> kPrefixes{"n", "u", "m", "",  "k",
                                                       "M", "G", "T", "P", "E"};
  constexpr std::size_t kUnit = 3;
  constexpr double kRoundsToThousand = 999.95;
  // Long times read better as "7200 s" than as "7.2 ks".
  const std::size_t last = unit == "s" ? kUnit : kPrefixes.size() - 1;
  std::size_t prefix = kUnit;
  for (; prefix != 0 && amount != 0 && std::abs(amount) < 1; --prefix) {
    amount *= 1000;
  }
  for (; prefix != last && std::abs(amount) >= kRoundsToThousand; ++prefix) {
    amount /= 1000;
  }
  const bool isLong = std::abs(amount) >= kRoundsToThousand && prefix == kUnit;
  return isLong ? fmt::format("{:.0f} {}", amount, unit)
                : fmt::format("{:.4g} {}{}", amount, kPrefixes[prefix], unit);
}

double shareOf(std::uint64_t part, std::uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

std::string percent(double fraction) { return fmt::format("{:.1f}%", 100 * fraction); }

} // namespace vcost::render
