#include "gpu/tuning.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace vcost::gpu {
namespace {

constexpr auto kSetNames = std::to_array<std::string_view>(
    {"collective", "conv16", "conv32", "decode", "layernorm", "map", "matmul16", "matmul32",
     "matmul4", "matmul64", "matmul8", "matmulInteger", "matmulTf32", "prefill", "rmsnorm",
     "softmax"});

std::optional<Target> nearestWith(const Target& target, std::string_view set, Likeness isAlike) {
  std::vector<Target> lenders = nearestCalibrations(target);
  std::erase_if(lenders, [&](const Target& each) { return !holdsSet(each, set); });
  if (isAlike != nullptr) {
    std::ranges::stable_partition(lenders,
                                  [&](const Target& each) { return isAlike(each, target); });
  }
  return lenders.empty() ? std::nullopt : std::optional(lenders.front());
}

} // namespace

Origin::Origin(const Target& target, std::string_view ownSet, std::string_view standIn,
               Likeness isAlike)
    : set(ownSet), lentSet(standIn.empty() ? ownSet : standIn), lender(ownCalibration(target)) {
  const bool isCalibrated = lender && holdsSet(*lender, lentSet);
  if (!isCalibrated) {
    lender = nearestWith(target, lentSet, isAlike);
  }
  if (holdsSet(target, set)) {
    kind = Kind::Own;
  } else if (isCalibrated || holdsSet(target, lentSet)) {
    kind = standIn.empty() ? Kind::Own : Kind::OtherType;
  } else {
    kind = Kind::OtherCard;
  }
}

double Origin::read(const Target& target, const NumberRule& number, double typical) const {
  const std::string lentKey = keyOf(lentSet, number.name);
  for (const std::string& key : {keyOf(set, number.name), lentKey}) {
    if (const Setting* given = target.setting(key)) {
      if (given->kind != Setting::Kind::Number || given->number < number.least ||
          given->number > number.most) {
        rejectKey(key, fmt::format("must be a number from {} to {}", number.least, number.most));
      }
      return given->number;
    }
  }
  if (!lender) {
    return typical;
  }
  const double scale = number.follows == nullptr ? 1
                                                 : (target.view<Card>().*number.follows)() /
                                                       (lender->view<Card>().*number.follows)();
  return std::clamp(lender->number(lentKey).value_or(typical) * scale, number.least, number.most);
}

void Origin::checkKeys(const Target& target, std::span<const std::string_view> numbers) const {
  const std::string prefix = keyOf(set, "");
  for (const Setting& setting : target.settings()) {
    const std::string_view key = setting.key;
    const auto isOfSet = [&](std::string_view name) { return key.starts_with(keyOf(name, "")); };
    if (key.starts_with(kCalibrationGroup) && key != kLeaveOutKey &&
        std::ranges::none_of(kSetNames, isOfSet)) {
      rejectKey(setting.key, fmt::format("is unknown; it must be {}, where SET is one of {}",
                                         keyOf("SET", "NUMBER"), fmt::join(kSetNames, ", ")));
    }
    if (key.starts_with(prefix) && std::ranges::count(numbers, key.substr(prefix.size())) == 0) {
      rejectKey(setting.key,
                fmt::format("is unknown; the numbers of {} are {}", set, fmt::join(numbers, ", ")));
    }
  }
}

std::string Origin::borrowedFrom() const {
  if (kind == Kind::OtherType) {
    return std::string(lentSet);
  }
  return kind == Kind::OtherCard && lender ? lender->name() : "";
}

void Origin::explain(Explanation& explanation) const {
  switch (kind) {
  case Kind::Own:
    if (!explanation.onlyWarns) {
      explanation.notes.push_back(fmt::format("the {} numbers were fitted to this card", set));
    }
    return;
  case Kind::OtherType:
    explanation.warnings.push_back(
        fmt::format("no timings were fitted for {}, so the {} numbers stand in", set, lentSet));
    return;
  case Kind::OtherCard:
    explanation.warnings.push_back(fmt::format(
        "this card has no {} calibration, so it borrows that of {}; `vcost calibrate` makes one",
        lentSet, borrowedFrom()));
  }
}

} // namespace vcost::gpu
