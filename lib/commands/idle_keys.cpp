#include "commands/idle_keys.hpp"

#include "core/target_data.hpp"
#include "core/target_keys.hpp"
#include "core/text.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iterator>

namespace vcost::commands {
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

bool isIdleKey(const Setting& key, const io::Answer& answer, const io::Query& query,
               const Target& original) {
  if (!isNumeric(key) || original.number(key.key) == key.number) {
    return false;
  }
  const Target& target = *query.target;
  try {
    const Target before = withKeyRestored(target, key.key, original);
    const double seconds = answer.vertex.estimate(query.fields, before).seconds(before);
    // At another clock, the same time is rounded differently.
    const bool isRounded = key.key == "clockHz" && answer.result.runsOn == RunsOn::Device;
    const double rounding = isRounded ? 1 / before.clockHz() + 1 / target.clockHz() : 0;
    return std::abs(seconds - answer.result.seconds(target)) <= std::min(rounding, seconds / 1000);
  } catch (const Error&) {
    return false; // The key is what makes the query possible.
  }
}

std::string idleKeyWarning(std::string_view key, const Target& target) {
  const bool suggestsRate = key == "sms" || key == "fpusPerSm" || key == "clockHz";
  const bool statesRates = std::ranges::any_of(target.settings(), [](const Setting& setting) {
    return setting.key.starts_with(kMatrixRateGroup);
  });
  return fmt::format(
      "target key {} has no effect here: the time is the same without the change{}", inQuotes(key),
      suggestsRate && statesRates
          ? "; the rates under 'matrixFlopsPerSecond' are keys of their own, and do not follow it"
          : "");
}

} // namespace vcost::commands
