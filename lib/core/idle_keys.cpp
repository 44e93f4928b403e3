#include "core/idle_keys.hpp"

#include "core/following_rates.hpp"
#include "core/target_data.hpp"
#include "core/target_keys.hpp"
#include "core/text.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iterator>

namespace vcost {
namespace {

/// Whether the rate `key` differs from that of `original` only as the clock and the SMs do.
bool merelyFollows(std::string_view key, const Target& target, const Target& original) {
  return std::ranges::any_of(ratesFollowing(original, target), [&](const Setting& rate) {
    return rate.key == key && target.number(key) == rate.number;
  });
}

/// `target`, but with `key` as it is in `original`, where it may be unset.
Target withKeyRestored(const Target& target, std::string_view key, const Target& original) {
  const auto isThatKey = [&](const Setting& setting) { return setting.key == key; };
  Settings settings = target.settings();
  std::erase_if(settings, isThatKey);
  std::ranges::copy_if(original.settings(), std::back_inserter(settings), isThatKey);
  const Target restored = detail::TargetData::make(detail::TargetData::of(target).kind, settings);
  Settings rates = ratesFollowing(target, restored);
  std::erase_if(rates,
                [&](const Setting& rate) { return !merelyFollows(rate.key, target, original); });
  return restored.with(rates);
}

} // namespace

bool isSameTime(std::string_view key, Duration a, Duration b) {
  if (key != "clockHz" || a.cycles == b.cycles || a.cycles == 0 || b.cycles == 0) {
    return a.seconds == b.seconds;
  }
  // At another clock, the same time is rounded differently.
  const double rounding =
      a.seconds / static_cast<double>(a.cycles) + b.seconds / static_cast<double>(b.cycles);
  return std::abs(a.seconds - b.seconds) <= std::min(rounding, a.seconds / 1000);
}

std::vector<std::string> idleKeyWarnings(const Target& target, const Target& original,
                                         const IsUnchanged& isUnchanged) {
  const auto isIdle = [&](std::string_view key) {
    try {
      return isUnchanged(key, withKeyRestored(target, key, original));
    } catch (const Error&) {
      return false; // The key is what makes the work possible.
    }
  };
  std::vector<std::string> warnings;
  for (const Setting& each : target.settings()) {
    if (isNumeric(each) && original.number(each.key) != each.number &&
        !merelyFollows(each.key, target, original) && isIdle(each.key)) {
      warnings.push_back(idleKeyWarning(each.key));
    }
  }
  return warnings;
}

std::string idleKeyWarning(std::string_view key) {
  return idleKeyWarning(key, "here", "the time is the same without the change");
}

std::string idleKeyWarning(std::string_view key, std::string_view where, std::string_view reason) {
  return fmt::format("target key {} has no effect {}: {}", inQuotes(key), where, reason);
}

} // namespace vcost
