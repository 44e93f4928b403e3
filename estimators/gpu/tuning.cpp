#include "gpu/tuning.hpp"

#include "vcost/error.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace vcost::gpu {
namespace {

[[noreturn]] void rejectNumber(const std::string& key, std::string_view problem) {
  throw Error(ErrorCode::BadTarget, fmt::format("target key '{}' {}", key, problem), key);
}

std::optional<Target> nearestWith(const Target& target, std::string_view set) {
  for (const Target& calibration : nearestCalibrations(target)) {
    if (holdsSet(calibration, set)) {
      return calibration;
    }
  }
  return std::nullopt;
}

} // namespace

Origin::Origin(const Target& target, std::string_view ownSet, std::string_view standIn)
    : set(ownSet), lentSet(standIn.empty() ? ownSet : standIn), lender(ownCalibration(target)) {
  const bool isCalibrated = lender && holdsSet(*lender, lentSet);
  if (!isCalibrated) {
    lender = nearestWith(target, lentSet);
  }
  if (holdsSet(target, set)) {
    kind = Kind::Own;
  } else if (isCalibrated || holdsSet(target, lentSet)) {
    kind = standIn.empty() ? Kind::Own : Kind::OtherType;
  } else {
    kind = Kind::OtherCard;
  }
}

double Origin::read(const Target& target, std::string_view number, double typical, double least,
                    double most) const {
  const std::string lentKey = keyOf(lentSet, number);
  for (const std::string& key : {keyOf(set, number), lentKey}) {
    if (const Setting* given = target.setting(key)) {
      if (given->kind != Setting::Kind::Number || given->number < least || given->number > most) {
        rejectNumber(key, fmt::format("must be a number from {} to {}", least, most));
      }
      return given->number;
    }
  }
  return lender ? lender->number(lentKey).value_or(typical) : typical;
}

void Origin::checkKeys(const Target& target, std::span<const std::string_view> numbers) const {
  const std::string prefix = keyOf(set, "");
  for (const Setting& setting : target.settings()) {
    const std::string_view key = setting.key;
    if (key.starts_with(prefix) && std::ranges::count(numbers, key.substr(prefix.size())) == 0) {
      rejectNumber(setting.key, fmt::format("is unknown; the numbers of {} are {}", set,
                                            fmt::join(numbers, ", ")));
    }
  }
}

void Origin::explain(Explanation& explanation) const {
  switch (kind) {
  case Kind::Own:
    explanation.notes.push_back(fmt::format("the {} numbers were fitted to this card", set));
    return;
  case Kind::OtherType:
    explanation.warnings.push_back(
        fmt::format("no timings were fitted for {}, so the {} numbers stand in", set, lentSet));
    return;
  case Kind::OtherCard:
    explanation.warnings.push_back(fmt::format(
        "this card has no {} calibration, so it borrows that of {}; `vcost calibrate` makes one",
        lentSet, lenderName()));
  }
}

} // namespace vcost::gpu
