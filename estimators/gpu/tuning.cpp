#include "gpu/tuning.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace vcost::gpu {
namespace {

constexpr auto kSetNames = std::to_array<std::string_view>({"cacheDecode",
                                                            "cachePrefill",
                                                            "causalConv",
                                                            "collective",
                                                            "conv16",
                                                            "conv32",
                                                            "customAllReduce",
                                                            "decode",
                                                            "deltaChunks",
                                                            "experts16",
                                                            "experts16Widened",
                                                            "experts4",
                                                            "experts8",
                                                            "experts8Widened",
                                                            "latentDecode",
                                                            "latentPrefill",
                                                            "layernorm",
                                                            "mambaChunks",
                                                            "map",
                                                            "matmul16",
                                                            "matmul32",
                                                            "matmul4",
                                                            "matmul64",
                                                            "matmul8",
                                                            "matmulInteger",
                                                            "matmulTf32",
                                                            "matmulWidened",
                                                            "network",
                                                            "prefill",
                                                            "remoteRouting",
                                                            "rmsnorm",
                                                            "routing",
                                                            "softmax",
                                                            "stateStep",
                                                            "tile"});

std::optional<Target> nearestWith(const Target& target, std::string_view set, Likeness isAlike) {
  const std::vector<Target> lenders =
      nearestCalibrations(target, [&](const Target& each) { return holdsSet(each, set); });
  const auto alike = std::ranges::find_if(
      lenders, [&](const Target& each) { return isAlike == nullptr || isAlike(each, target); });
  if (alike != lenders.end()) {
    return *alike;
  }
  return lenders.empty() ? std::nullopt : std::optional(lenders.front());
}

/// `vcost calibrate` writes every number of a set, though a later release may add some.
bool holdsMostOf(const Target& target, const Origin::Rules& rules) {
  return 2 * keysHeld(target, rules.set) > rules.numbers;
}

std::optional<Coverage> coverageOf(const Target& holder, std::string_view set) {
  return Coverage::read(holder, std::string(kCalibrationGroup).append(set));
}

/// How numbers that were fitted on `timed` stand to `target`.
Origin::Kind kindOfFit(const Coverage::Machine& timed, const Target& target, bool dependsOnLink) {
  const auto isSame = [](double a, double b) { return std::abs(a - b) <= 1e-9 * a; };
  const Coverage::Machine now = Coverage::Machine::of(target);
  if (!std::ranges::equal(timed.device, now.device, isSame)) {
    return Origin::Kind::ChangedCard;
  }
  return dependsOnLink && !isSame(timed.linkBytesPerSecond, now.linkBytesPerSecond)
             ? Origin::Kind::OtherLink
             : Origin::Kind::Own;
}

} // namespace

void warnOnce(Explanation& explanation, std::string_view warning) {
  if (std::ranges::count(explanation.warnings, warning) == 0) {
    explanation.warnings.emplace_back(warning);
  }
}

Origin::Origin(const Target& target, const Rules& rules)
    : set(rules.set), lentSet(rules.standIn.empty() ? rules.set : rules.standIn),
      lender(ownCalibration(target)) {
  const bool isCalibrated = lender && holdsSet(*lender, lentSet);
  if (holdsSet(target, set)) {
    coverage = coverageOf(target, set);
    const Kind unrecorded = holdsMostOf(target, rules) ? Kind::Own : Kind::ByHand;
    kind = coverage ? kindOfFit(coverage->machine, target, rules.dependsOnLink) : unrecorded;
  } else if (lentSet != set && (isCalibrated || holdsSet(target, lentSet))) {
    kind = Kind::OtherType;
  } else if (isCalibrated) {
    coverage = coverageOf(*lender, set);
    kind = kindOfFit(Coverage::Machine::of(*lender), target, rules.dependsOnLink);
  } else {
    kind = Kind::OtherCard;
  }
  if (kind != Kind::Own) {
    coverage.reset();
  }
  if (!isCalibrated || kind == Kind::OtherLink) {
    lender = nearestWith(target, lentSet, rules.isAlike);
  }
}

double Origin::read(const Target& target, const NumberRule& number, double typical) const {
  for (const std::string_view each : {set, lentSet}) {
    if (const Setting* given =
            holdsSet(target, each) ? target.setting(keyOf(each, number.name)) : nullptr) {
      if (given->kind != Setting::Kind::Number || given->number < number.least ||
          given->number > number.most) {
        rejectKey(given->key,
                  fmt::format("must be a number from {} to {}", number.least, number.most));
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
  const double lent = lender->number(keyOf(lentSet, number.name)).value_or(typical);
  return std::clamp(lent * scale, number.least, number.most);
}

void Origin::checkKeys(const Target& target, std::span<const std::string_view> numbers) const {
  const std::string prefix = keyOf(set, "");
  for (const Setting& setting : target.settings()) {
    const std::string_view key = setting.key;
    if (key.starts_with(kCalibrationGroup) && key != kLeaveOutKey &&
        std::ranges::find(kSetNames, setOf(key)) == kSetNames.end()) {
      rejectKey(setting.key, fmt::format("is unknown; it must be {}, where SET is one of {}",
                                         keyOf("SET", "NUMBER"), fmt::join(kSetNames, ", ")));
    }
    if (key.starts_with(prefix) && std::ranges::count(numbers, key.substr(prefix.size())) == 0 &&
        std::ranges::count(Coverage::kKeys, key.substr(prefix.size())) == 0) {
      rejectKey(setting.key,
                fmt::format("is unknown; the numbers of {} are {}", set, fmt::join(numbers, ", ")));
    }
  }
}

std::string Origin::borrowedFrom() const {
  if (kind == Kind::OtherType) {
    return std::string(lentSet);
  }
  if (kind == Kind::ChangedCard) {
    return "the card as it was timed";
  }
  return kind != Kind::Own && lender ? lender->name() : "";
}

void Origin::explain(Explanation& explanation) const {
  switch (kind) {
  case Kind::Own:
    break;
  case Kind::OtherType:
    warnOnce(explanation, fmt::format("no timings were fitted for {}, so the {} numbers stand in",
                                      set, lentSet));
    return;
  case Kind::OtherCard:
    if (!lender) {
      warnOnce(explanation, fmt::format("no timings were fitted for the {} numbers, so typical "
                                        "values stand in; `vcost calibrate` fits them",
                                        set));
      return;
    }
    warnOnce(explanation, "this card has no calibration for such kernels, so it borrows that of a "
                          "similar card; `vcost calibrate` makes one");
    break;
  case Kind::OtherLink:
    warnOnce(explanation, kOtherLinkWarning);
    break;
  case Kind::ChangedCard:
    warnOnce(explanation, "this card has been changed since the timings of its calibration");
    break;
  case Kind::ByHand:
    warnOnce(explanation, "numbers under 'calibration' were set by hand, not fitted to timings");
    return;
  }
  if (!explanation.onlyWarns) {
    explanation.notes.push_back(
        kind == Kind::Own ? fmt::format("the {} numbers were fitted to this card", set)
                          : fmt::format("the {} numbers are from {}", lentSet, borrowedFrom()));
  }
}

} // namespace vcost::gpu
