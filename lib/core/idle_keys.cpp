#include "core/idle_keys.hpp"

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

/// `target`, but with `key` as it is in `original`, where it may be unset.
Target withKeyRestored(const Target& target, std::string_view key, const Target& original) {
  const auto isThatKey = [&](const Setting& setting) { return setting.key == key; };
  Settings settings = target.settings();
  std::erase_if(settings, isThatKey);
  std::ranges::copy_if(original.settings(), std::back_inserter(settings), isThatKey);
  return detail::TargetData::make(detail::TargetData::of(target).kind, settings);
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
    if (isNumeric(each) && original.number(each.key) != each.number && isIdle(each.key)) {
      warnings.push_back(idleKeyWarning(each.key, target));
    }
  }
  return warnings;
}

std::string idleKeyWarning(std::string_view key, const Target& target) {
  const bool suggestsRate = key == "sms" || key == "fpusPerSm" || key == "clockHz";
  const bool statesRates = std::ranges::any_of(target.settings(), [](const Setting& setting) {
    return setting.key.starts_with(kMatrixRateGroup);
  });
  std::string reason = "the time is the same without the change";
  if (suggestsRate && statesRates) {
    reason +=
        "; the rates under 'matrixFlopsPerSecond' are keys of their own, and do not follow it";
  }
  return idleKeyWarning(key, "here", reason);
}

std::string idleKeyWarning(std::string_view key, std::string_view where, std::string_view reason) {
  return fmt::format("target key {} has no effect {}: {}", inQuotes(key), where, reason);
}

} // namespace vcost
