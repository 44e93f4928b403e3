#include "vcost/target.hpp"

#include "core/builtin_kinds.hpp"
#include "core/following_rates.hpp"
#include "core/machines.hpp"
#include "core/target_data.hpp"
#include "core/target_keys.hpp"
#include "core/text.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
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

/// Puts `changes` in `settings`, each key once with its last value, and checks only those.
void applyChanges(const KnownKind& kind, const Settings& changes, Settings& settings) {
  std::vector<std::size_t> changed;
  for (Setting change : changes) {
    change.key = canonicalKey(change.key);
    const auto old = std::ranges::find(settings, change.key, &Setting::key);
    changed.push_back(static_cast<std::size_t>(old - settings.begin()));
    if (old == settings.end()) {
      settings.push_back(std::move(change));
    } else if (change.key != "kind") {
      *old = std::move(change);
    }
    if (settings.size() > kMostSettings) {
      throw Error(ErrorCode::Limit,
                  fmt::format("a target may have at most {} keys", kMostSettings));
    }
  }
  std::ranges::sort(changed);
  for (const std::size_t position : changed) {
    Setting& setting = settings[position];
    const TargetKey* key = findKey(kind.keys, setting.key);
    if (key == nullptr) {
      rejectUnknownKey(kind, setting.key);
    }
    checkSetting(*key, setting);
    if (key->domain == TargetKey::Domain::Boolean) {
      setting.kind = Setting::Kind::Boolean;
    }
  }
}

/// `given` in the order of the kind's keys, with defaults filled in.
Settings completed(const KnownKind& kind, Settings given) {
  std::vector<const TargetKey*> declarations(given.size());
  std::ranges::transform(given, declarations.begin(),
                         [&](const Setting& each) { return findKey(kind.keys, each.key); });
  Settings ordered;
  ordered.reserve(std::max(given.size(), kind.keys.size()));
  for (const TargetKey& key : kind.keys) {
    const std::size_t before = ordered.size();
    for (std::size_t i = 0; i != given.size(); ++i) {
      if (declarations[i] == &key) {
        ordered.push_back(std::move(given[i]));
      }
    }
    if (ordered.size() == before && key.required) {
      rejectKey(key.name, "is missing; give it, or start from another target with \"base\"");
    }
    if (ordered.size() == before && key.defaultValue) {
      Setting& added = ordered.emplace_back(*key.defaultValue);
      added.kind = key.domain == TargetKey::Domain::Boolean ? Setting::Kind::Boolean : added.kind;
    }
  }
  return ordered;
}

Settings checkedInFull(const KnownKind& kind, const Settings& settings) {
  Settings given{{"name", "custom"}, {"kind", kind.name}};
  applyChanges(kind, settings, given);
  return completed(kind, std::move(given));
}

void addToIndex(TargetData& data, const Settings& settings) {
  const std::size_t slots = std::bit_ceil(2 * (data.settings.size() + data.derived.size()));
  if (slots > data.index.size()) {
    for (const TargetData::Indexed& each :
         std::exchange(data.index, std::vector<TargetData::Indexed>(2 * slots))) {
      if (each.setting != nullptr) {
        data.index[data.slotOf(each.hash)] = each;
      }
    }
  }
  for (const Setting& setting : settings) {
    const std::uint64_t hash = detail::hashFieldName(setting.key);
    if (TargetData::Indexed& slot = data.index[data.slotOf(hash)]; slot.setting == nullptr) {
      slot = {hash, &setting};
    }
  }
}

void findRates(TargetData& data, const Target& target) {
  const double vectorRate = target.number("vectorFlopsPerSecond").value_or(0);
  const double f64Rate = target.number("f64FlopsPerSecond").value_or(0);
  for (std::size_t i = 0; i != data.rates.size(); ++i) {
    const auto type = static_cast<Element>(i);
    auto& [matrix, peak] = data.rates[i];
    const Setting* rate = data.find(matrixRateKey(type));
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
      if (!isCanonical(setting.key)) {
        setting.key = canonicalKey(setting.key);
      }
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
  Settings checked = checkedInFull(*kind, settings);
  return build(std::move(kind), std::move(checked));
}

Target TargetData::change(const Target& base, std::shared_ptr<const KnownKind> kind,
                          const Settings& changes) {
  Settings settings = base.settings();
  if (kind != of(base).kind) {
    settings.insert(settings.end(), changes.begin(), changes.end());
    settings = checkedInFull(*kind, settings);
  } else {
    applyChanges(*kind, changes, settings);
    if (settings.size() != base.settings().size()) {
      settings = completed(*kind, std::move(settings));
    }
  }
  for (const Setting& rate : ratesFollowing(base, *kind, settings)) {
    const auto setsIt = [&](const Setting& each) { return canonicalKey(each.key) == rate.key; };
    if (std::ranges::none_of(changes, setsIt)) {
      std::ranges::find(settings, rate.key, &Setting::key)->number = rate.number;
    }
  }
  return build(std::move(kind), std::move(settings));
}

Target TargetData::build(std::shared_ptr<const KnownKind> kind, Settings settings) {
  const auto data = std::make_shared<TargetData>();
  data->kind = std::move(kind);
  data->settings = std::move(settings);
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
  return found != nullptr || isCanonical(key) ? found : data_->find(canonicalKey(key));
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
