#include "vcost/target.hpp"

#include "core/builtin_kinds.hpp"
#include "core/machines.hpp"
#include "core/target_data.hpp"
#include "core/target_keys.hpp"
#include "core/text.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

namespace vcost {
namespace {

using detail::TargetData;

constexpr std::size_t kMostSettings = 1024;

[[noreturn]] void rejectUnknownKey(const KnownKind& kind, std::string_view key) {
  std::vector<std::string> names(kind.keys.size());
  std::ranges::transform(kind.keys, names.begin(), shownName);
  const std::string advice = suggest(key, "keys", names);
  rejectKey(key, kind.module.empty()
                     ? fmt::format("is unknown, and no module that is loaded declares the kind {}; "
                                   "keys of your own go under 'extra'; {}",
                                   inQuotes(kind.name), advice)
                     : "is unknown; " + advice);
}

/// Each key once, with its last value, checked.
Settings checkedSettings(const KnownKind& kind, const Settings& settings) {
  Settings given{{"name", "custom"}, {"kind", kind.name}};
  for (Setting setting : settings) {
    setting.key = canonicalKey(setting.key);
    if (const auto old = std::ranges::find(given, setting.key, &Setting::key); old == given.end()) {
      given.push_back(std::move(setting));
    } else if (setting.key != "kind") {
      *old = std::move(setting);
    }
    if (given.size() > kMostSettings) {
      throw Error(ErrorCode::Limit,
                  fmt::format("a target may have at most {} keys", kMostSettings));
    }
  }
  for (const Setting& setting : given) {
    const TargetKey* key = findKey(kind.keys, setting.key);
    if (key == nullptr) {
      rejectUnknownKey(kind, setting.key);
    }
    checkSetting(*key, setting);
  }
  return given;
}

/// `given` in the order of the kind's keys, with defaults filled in.
Settings completed(const KnownKind& kind, const Settings& given) {
  Settings ordered;
  for (const TargetKey& key : kind.keys) {
    const auto first = std::ssize(ordered);
    std::ranges::copy_if(given, std::back_inserter(ordered), [&](const Setting& setting) {
      return isGroup(key) ? findKey(kind.keys, setting.key) == &key : setting.key == key.name;
    });
    if (std::ssize(ordered) == first && key.required) {
      rejectKey(key.name, "is missing; give it, or start from another target with \"base\"");
    }
    if (std::ssize(ordered) == first && key.defaultValue) {
      ordered.push_back(*key.defaultValue);
    }
    if (key.domain == TargetKey::Domain::Boolean) {
      std::for_each(ordered.begin() + first, ordered.end(),
                    [](Setting& setting) { setting.kind = Setting::Kind::Boolean; });
    }
  }
  return ordered;
}

void addToIndex(TargetData& data, const Settings& settings) {
  for (const Setting& setting : settings) {
    data.index.push_back({detail::hashFieldName(setting.key), &setting});
  }
  std::ranges::stable_sort(data.index, {}, &TargetData::Indexed::hash);
}

void findRates(TargetData& data, const Target& target) {
  const double vectorRate = target.number("vectorFlopsPerSecond").value_or(0);
  const double f64Rate = target.number("f64FlopsPerSecond").value_or(0);
  for (std::size_t i = 0; i != data.rates.size(); ++i) {
    const auto type = static_cast<Element>(i);
    auto& [matrix, peak] = data.rates[i];
    const Setting* rate = data.find(keyFor(kMatrixRateGroup, type));
    if (rate != nullptr && (type != Element::F32 || !takesF32AsTf32(target))) {
      matrix = rate->number;
    }
    peak = matrix.value_or(type == Element::F64 ? f64Rate : vectorRate);
    if (type == Element::F32) { // Either kind of unit may multiply it.
      peak = std::max(peak, vectorRate);
    }
  }
}

Settings derivedBy(const KnownKind& kind, const Target& target) {
  try {
    Settings derived = kind.derive ? kind.derive(target) : Settings();
    for (Setting& setting : derived) {
      setting.key = canonicalKey(setting.key);
    }
    return derived;
  } catch (const Error&) {
    throw;
  } catch (const std::exception& exception) {
    throw Error(ErrorCode::EstimatorFailed,
                fmt::format("the kind {} of module {} threw an exception: {}", inQuotes(kind.name),
                            inQuotes(kind.module), printable(exception.what())));
  }
}

} // namespace

Target TargetData::make(std::shared_ptr<const KnownKind> kind, const Settings& settings) {
  const auto data = std::make_shared<TargetData>();
  data->kind = std::move(kind);
  data->settings = completed(*data->kind, checkedSettings(*data->kind, settings));
  addToIndex(*data, data->settings);

  Target target(std::in_place, data);
  data->name = target.text("name").value_or("");
  data->architecture = target.text("architecture").value_or("");
  data->clockHz = target.number("clockHz").value_or(0);
  if (target.kind() == kIpuKind) {
    target.ipu_ = &(data->ipu = ipuOf(target));
  } else if (target.kind() == kGpuKind) {
    target.gpu_ = &(data->gpu = gpuOf(target));
  }
  findRates(*data, target); // The kind may derive other keys from them.
  data->derived = derivedBy(*data->kind, target);
  addToIndex(*data, data->derived);
  findRates(*data, target);
  // A view that the kind took has not seen the derived keys.
  data->newestView = nullptr;
  data->views.reset();
  return target;
}

Target::Target(const Settings& settings) : Target(Machines().make(settings)) {}

Target::Target(const Settings& settings, const Registry& registry)
    : Target(Machines(registry).make(settings)) {}

Target Target::with(const Settings& changes) const { return Machines().change(*this, changes); }

const std::string& Target::name() const noexcept { return data_->name; }

const std::string& Target::kind() const noexcept { return data_->kind->name; }

const std::string& Target::architecture() const noexcept { return data_->architecture; }

double Target::clockHz() const noexcept { return data_->clockHz; }

const Setting* Target::setting(std::string_view key) const {
  const Setting* found = data_->find(key);
  return found != nullptr ? found : data_->find(canonicalKey(key));
}

std::optional<double> Target::number(std::string_view key) const {
  const Setting* found = setting(key);
  return found != nullptr && isNumeric(*found) ? std::optional(found->number) : std::nullopt;
}

std::optional<std::string_view> Target::text(std::string_view key) const {
  const Setting* found = setting(key);
  if (found == nullptr || found->kind != Setting::Kind::Text) {
    return std::nullopt;
  }
  return found->text;
}

std::optional<double> Target::extra(std::string_view name) const {
  constexpr std::string_view kGroup = "extra.";
  for (const Setting& each : data_->settings) {
    const std::string_view key = each.key;
    if (key.starts_with(kGroup) && key.substr(kGroup.size()) == name && isNumeric(each)) {
      return each.number;
    }
  }
  return std::nullopt;
}

std::optional<double> Target::matrixRate(Element type) const {
  return data_->rates.at(static_cast<std::size_t>(type)).matrix;
}

double Target::peakRate(Element type) const {
  return data_->rates.at(static_cast<std::size_t>(type)).peak;
}

const Settings& Target::settings() const noexcept { return data_->settings; }

const void* Target::viewMadeBy(detail::ViewMaker maker) const {
  for (const TargetData::View* each = data_->newestView.load(std::memory_order_acquire);
       each != nullptr; each = each->older.get()) {
    if (each->maker == maker) {
      return each->value.get();
    }
  }
  // Made outside the lock, since one view may take another. Threads that race each keep theirs.
  auto added = std::make_unique<TargetData::View>(TargetData::View{maker, maker(*this), nullptr});
  const std::lock_guard lock(data_->addingView);
  added->older = std::move(data_->views);
  data_->views = std::move(added);
  data_->newestView.store(data_->views.get(), std::memory_order_release);
  return data_->views->value.get();
}

void Target::requireKind(std::string_view wanted) const {
  if (kind() != wanted) {
    throwIsNot(fmt::format("a machine of the kind {}", inQuotes(wanted)));
  }
}

void Target::throwIsNot(std::string_view wanted) const {
  throw Error(ErrorCode::WrongTarget,
              fmt::format("it needs {}, and the target {} is not one (`vcost targets` lists some)",
                          wanted, inQuotes(name())));
}

} // namespace vcost
