#include "vcost/target.hpp"

#include "core/target_keys.hpp"
#include "core/text.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace vcost {
namespace {

constexpr std::string_view kVectorWidthGroup = "vectorWidth.";
constexpr std::string_view kMatrixRateGroup = "matrixFlopsPerSecond.";
constexpr std::size_t kMostSettings = 1024;

const Setting* findSetting(const Settings& settings, std::string_view key) {
  const auto found = std::find_if(settings.begin(), settings.end(),
                                  [&](const Setting& setting) { return setting.key == key; });
  return found == settings.end() ? nullptr : &*found;
}

void assign(Settings& settings, Setting setting) {
  if (const Setting* old = findSetting(settings, setting.key)) {
    settings[static_cast<std::size_t>(old - settings.data())] = std::move(setting);
  } else {
    settings.push_back(std::move(setting));
  }
}

/// Gives a key that names a type one spelling, so that a later setting replaces an earlier one.
Setting canonical(Setting setting) {
  if (setting.key.starts_with(kVectorWidthGroup)) {
    const std::optional<Type> type = parseType(setting.key.substr(kVectorWidthGroup.size()));
    if (!type) {
      rejectKey(setting.key, "names no type; write vectorWidth.half, for example");
    }
    setting.key = fmt::format("{}{}", kVectorWidthGroup, spelling(*type));
  } else if (setting.key.starts_with(kMatrixRateGroup)) {
    const std::vector<std::string> types{"f64", "f32", "f16", "bf16", "f8",
                                         "f6",  "f4",  "s8",  "s4",   "s32"};
    const std::string type = setting.key.substr(kMatrixRateGroup.size());
    if (std::find(types.begin(), types.end(), type) == types.end()) {
      rejectKey(setting.key, fmt::format("names no type; the types are {}", join(types, ", ")));
    }
  }
  return setting;
}

/// The checked settings in the order of `keys`, with defaults filled in.
Settings complete(std::span<const TargetKey> keys, const Settings& given) {
  Settings ordered;
  for (const TargetKey& key : keys) {
    if (key.isGroup()) {
      std::copy_if(given.begin(), given.end(), std::back_inserter(ordered),
                   [&](const Setting& setting) { return setting.key.starts_with(key.name); });
      continue;
    }
    const Setting* setting = findSetting(given, key.name);
    if (setting == nullptr && !key.fallback) {
      rejectKey(key.name, "is missing; give it, or start from another target with \"base\"");
    }
    if (setting == nullptr && key.domain == TargetKey::Domain::Text) {
      continue;
    }
    ordered.push_back(setting != nullptr ? *setting : Setting(key.name, key.fallback.value_or(0)));
    if (key.domain == TargetKey::Domain::Boolean) {
      ordered.back().kind = Setting::Kind::Boolean;
    }
  }
  return ordered;
}

IpuTarget ipuFrom(std::span<const TargetKey> keys, const Settings& settings) {
  IpuTarget ipu;
  for (const TargetKey& key : keys) {
    if (key.ipuMember != nullptr) {
      ipu.*key.ipuMember = Count::floor(findSetting(settings, key.name)->number);
    }
  }
  ipu.gatherCyclesPerByte = findSetting(settings, "gatherCyclesPerByte")->number;
  ipu.transposeCyclesPerByte = findSetting(settings, "transposeCyclesPerByte")->number;
  ipu.assumeInterleavedMemory = findSetting(settings, "assumeInterleavedMemory")->number != 0;
  for (std::size_t i = 0; i != kTypeCount; ++i) {
    const auto type = static_cast<Type>(i);
    const Setting* width = findSetting(settings, std::string(kVectorWidthGroup) += spelling(type));
    ipu.vectorWidths[i] =
        width != nullptr ? Count::floor(width->number) : ipu.dataPathWidth / (8 * sizeOf(type));
  }
  return ipu;
}

GpuTarget gpuFrom(std::span<const TargetKey> keys, const Settings& settings) {
  GpuTarget gpu;
  for (const TargetKey& key : keys) {
    if (key.gpuMember != nullptr) {
      gpu.*key.gpuMember = Count::floor(findSetting(settings, key.name)->number);
    }
  }
  for (const Setting& setting : settings) {
    if (setting.key.starts_with(kMatrixRateGroup)) {
      gpu.matrixFlopsPerSecond.push_back(
          {setting.key.substr(kMatrixRateGroup.size()), setting.number});
    }
  }
  return gpu;
}

} // namespace

std::optional<double> GpuTarget::matrixRate(std::string_view type) const {
  // The formats of one width (f8e4m3fn, f8e5m2) share a rate.
  const std::string_view width = type.substr(0, type.find('e'));
  for (const MatrixRate& rate : matrixFlopsPerSecond) {
    if (rate.type == width) {
      return rate.flopsPerSecond;
    }
  }
  return std::nullopt;
}

Count IpuTarget::convUnits(Type input, Type partials) const {
  if (partials == Type::Half) {
    if (input == Type::Quarter) {
      return convUnitsQuarterHalf;
    }
    return input == Type::Half ? convUnitsHalfHalf : 0;
  }
  if (partials == Type::Float && input == Type::Half) {
    return convUnitsHalfFloat;
  }
  return partials == Type::Float && input == Type::Float ? convUnitsFloatFloat : 0;
}

Count IpuTarget::macsPerTileCycle(Type input, Type partials) const {
  // A unit takes 64 bits of input a cycle, except that it multiplies only one float.
  return convUnits(input, partials) * (input == Type::Float ? 1 : 8 / sizeOf(input));
}

struct Target::Data {
  Settings settings;
  std::string name;
  std::string architecture;
  double clockHz = 0;
  IpuTarget ipu;
  GpuTarget gpu;
};

Target::Target(const Settings& settings) {
  if (settings.size() > kMostSettings) {
    throw Error(ErrorCode::Limit, fmt::format("a target may have at most {} keys", kMostSettings));
  }
  Settings given{{"name", "custom"}, {"kind", "ipu"}};
  for (const Setting& setting : settings) {
    assign(given, canonical(setting));
  }
  const std::string kind = valueText(*findSetting(given, "kind"));
  const std::vector<TargetKey> keys = targetKeys(kind);
  for (const Setting& setting : given) {
    checkSetting(keys, setting);
  }
  auto data = std::make_shared<Data>();
  data->settings = complete(keys, given);
  data->name = findSetting(data->settings, "name")->text;
  data->architecture = findSetting(data->settings, "architecture")->text;
  data->clockHz = findSetting(data->settings, "clockHz")->number;
  if (kind == "ipu") {
    data->ipu = ipuFrom(keys, data->settings);
    ipu_ = &data->ipu;
  } else {
    data->gpu = gpuFrom(keys, data->settings);
    gpu_ = &data->gpu;
  }
  data_ = std::move(data);
}

Target Target::with(const Settings& changes) const {
  if (changes.empty()) {
    return *this;
  }
  Settings all = data_->settings;
  all.insert(all.end(), changes.begin(), changes.end());
  return Target(all);
}

const std::string& Target::name() const noexcept { return data_->name; }

const std::string& Target::architecture() const noexcept { return data_->architecture; }

double Target::clockHz() const noexcept { return data_->clockHz; }

std::optional<double> Target::extra(std::string_view name) const {
  constexpr std::string_view kGroup = "extra.";
  for (const Setting& setting : data_->settings) {
    const std::string_view key = setting.key;
    if (key.starts_with(kGroup) && key.substr(kGroup.size()) == name) {
      return setting.number;
    }
  }
  return std::nullopt;
}

const Settings& Target::settings() const noexcept { return data_->settings; }

void Target::throwIsNot(std::string_view kind) const {
  throw Error(
      ErrorCode::WrongTarget,
      fmt::format("it needs {}, and the target {} is not one (`vcost targets` lists both kinds)",
                  kind, inQuotes(name())));
}

} // namespace vcost
