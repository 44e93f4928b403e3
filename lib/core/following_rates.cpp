#include "core/following_rates.hpp"

#include "core/builtin_kinds.hpp"
#include "core/target_data.hpp"
#include "core/target_keys.hpp"

#include <algorithm>

namespace vcost {
namespace {

double unitCyclesPerSecond(const Settings& settings, bool isGpu) {
  const auto required = [&](std::string_view key) {
    return std::ranges::find(settings, key, &Setting::key)->number;
  };
  return required("clockHz") * (isGpu ? required("sms") : 1);
}

bool isPeakRate(const Setting& setting) {
  const std::string_view key = setting.key;
  return setting.kind == Setting::Kind::Number &&
         (key.starts_with(kMatrixRateGroup) || key == "f64FlopsPerSecond" ||
          key == "vectorFlopsPerSecond");
}

} // namespace

Settings ratesFollowing(const Target& base, const Target& changed) {
  return ratesFollowing(base, *detail::TargetData::of(changed).kind, changed.settings());
}

Settings ratesFollowing(const Target& base, const MachineKind& kind, const Settings& changed) {
  const bool isGpu = kind.name == kGpuKind;
  const double scale =
      unitCyclesPerSecond(changed, isGpu) / unitCyclesPerSecond(base.settings(), base.isGpu());
  Settings rates;
  if (scale == 1 || base.isGpu() != isGpu) {
    return rates;
  }
  for (const Setting& setting : base.settings()) {
    const TargetKey* key = isPeakRate(setting) ? findKey(kind.keys, setting.key) : nullptr;
    if (key != nullptr && key->domain == TargetKey::Domain::Real) {
      rates.emplace_back(setting.key, std::clamp(setting.number * scale, key->least, key->most));
    }
  }
  return rates;
}

} // namespace vcost
