#include "core/following_rates.hpp"

#include "core/target_data.hpp"
#include "core/target_keys.hpp"

#include <algorithm>

namespace vcost {
namespace {

double unitCyclesPerSecond(const Target& target) {
  return target.clockHz() * (target.isGpu() ? target.gpu().sms.real() : 1);
}

bool isPeakRate(const Setting& setting) {
  return setting.kind == Setting::Kind::Number &&
         (setting.key.starts_with(kMatrixRateGroup) || setting.key == "f64FlopsPerSecond" ||
          setting.key == "vectorFlopsPerSecond");
}

} // namespace

Settings ratesFollowing(const Target& base, const Target& changed) {
  const double scale = unitCyclesPerSecond(changed) / unitCyclesPerSecond(base);
  Settings rates;
  if (scale == 1 || base.isGpu() != changed.isGpu()) {
    return rates;
  }
  for (const Setting& setting : base.settings()) {
    const TargetKey* key = findKey(detail::TargetData::of(changed).kind->keys, setting.key);
    if (isPeakRate(setting) && key != nullptr && key->domain == TargetKey::Domain::Real) {
      rates.emplace_back(setting.key, std::clamp(setting.number * scale, key->least, key->most));
    }
  }
  return rates;
}

} // namespace vcost
