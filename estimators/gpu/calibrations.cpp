#include "gpu/calibrations.hpp"

#include "gpu/card.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

namespace vcost::gpu {
namespace {

/// A target file that `vcost calibrate` wrote.
struct CalibrationFile {
  std::string_view card;
  std::string_view text;
};

constexpr auto kCalibrationFiles = std::to_array<CalibrationFile>({
#include "calibrations.inc"
});

/// Orders lenders: the same maker, the same family of architectures, then one for the same market,
/// then the nearest in age. Other makers' cards are put beside Hopper.
auto distanceBetween(const Card& lender, const Card& borrower) {
  constexpr int kAda = 89;
  constexpr int kBlackwell = 100;
  const auto familyOf = [&](const Card& card) {
    const int capability = card.capability.value_or(kHopper);
    return capability == kAda ? kAda : capability - capability % 10;
  };
  const int newer =
      std::min(familyOf(lender), kBlackwell) - std::min(familyOf(borrower), kBlackwell);
  return std::tuple(lender.isAmd != borrower.isAmd, familyOf(lender) != familyOf(borrower),
                    lender.isForGraphics() != borrower.isForGraphics(), std::abs(newer), newer < 0,
                    lender.capability != borrower.capability,
                    std::abs(std::log(lender.bytesPerSecond / borrower.bytesPerSecond)));
}

bool leavesOutOwn(const Target& target) {
  const Setting* given = target.setting(kLeaveOutKey);
  if (given != nullptr && given->kind != Setting::Kind::Boolean) {
    rejectKey(given->key, "must be true or false");
  }
  return given != nullptr && given->number != 0;
}

} // namespace

void rejectKey(const std::string& key, std::string_view problem) {
  throw Error(ErrorCode::BadTarget, fmt::format("target key '{}' {}", key, problem), key);
}

std::string keyOf(std::string_view set, std::string_view number) {
  return fmt::format("{}{}.{}", kCalibrationGroup, set, number);
}

bool holdsSet(const Target& target, std::string_view set) {
  const std::string prefix = keyOf(set, "");
  return std::ranges::any_of(target.settings(),
                             [&](const Setting& each) { return each.key.starts_with(prefix); });
}

std::optional<Target> ownCalibration(const Target& target) {
  for (const Target& each : nearestCalibrations(target)) {
    if (each.view<Card>() == target.view<Card>()) {
      return each;
    }
  }
  return std::nullopt;
}

std::vector<Target> nearestCalibrations(const Target& target) {
  static const std::vector<Target> kAll = [] {
    std::vector<Target> all;
    all.reserve(kCalibrationFiles.size());
    for (const CalibrationFile& file : kCalibrationFiles) {
      all.push_back(Target::fromJson(file.text));
    }
    return all;
  }();
  std::vector<Target> nearest = kAll;
  if (leavesOutOwn(target)) {
    std::erase_if(nearest,
                  [&](const Target& each) { return each.view<Card>() == target.view<Card>(); });
  }
  std::ranges::stable_sort(nearest, {}, [&](const Target& each) {
    return distanceBetween(each.view<Card>(), target.view<Card>());
  });
  return nearest;
}

} // namespace vcost::gpu
