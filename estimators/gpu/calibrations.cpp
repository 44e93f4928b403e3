#include "gpu/calibrations.hpp"

#include "gpu/card.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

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

const std::vector<Target>& builtinCalibrations() {
  static const std::vector<Target> kAll = [] {
    std::vector<Target> all;
    all.reserve(kCalibrationFiles.size());
    for (const CalibrationFile& file : kCalibrationFiles) {
      all.push_back(Target::fromJson(file.text));
    }
    return all;
  }();
  return kAll;
}

/// How many keys a target holds of each set. It is a view of a Target.
struct KeysBySet {
  explicit KeysBySet(const Target& target) {
    for (const Setting& each : target.settings()) {
      if (const std::string_view set = setOf(each.key); !set.empty()) {
        ++counts[set];
      }
    }
  }

  std::map<std::string_view, std::size_t> counts;
};

} // namespace

void rejectKey(const std::string& key, std::string_view problem) {
  throw Error(ErrorCode::BadTarget, fmt::format("target key '{}' {}", key, problem), key);
}

std::string keyOf(std::string_view set, std::string_view number) {
  std::string key;
  key.reserve(kCalibrationGroup.size() + set.size() + 1 + number.size());
  key.append(kCalibrationGroup).append(set).append(".").append(number);
  return key;
}

std::string_view setOf(std::string_view key) {
  if (!key.starts_with(kCalibrationGroup)) {
    return {};
  }
  key.remove_prefix(kCalibrationGroup.size());
  const std::size_t dot = key.find('.');
  return dot == std::string_view::npos ? std::string_view() : key.substr(0, dot);
}

std::size_t keysHeld(const Target& target, std::string_view set) {
  const auto& counts = target.view<KeysBySet>().counts;
  const auto found = counts.find(set);
  return found == counts.end() ? 0 : found->second;
}

std::optional<Target> ownCalibration(const Target& target) {
  const auto& card = target.view<Card>();
  const std::vector<Target> own =
      nearestCalibrations(target, [&](const Target& each) { return each.view<Card>() == card; });
  return own.empty() ? std::nullopt : std::optional(own.front());
}

std::vector<Target> nearestCalibrations(const Target& target,
                                        const std::function<bool(const Target&)>& suits) {
  const bool leavesOut = leavesOutOwn(target);
  const auto& borrower = target.view<Card>();
  std::vector<std::pair<decltype(distanceBetween(borrower, borrower)), const Target*>> ranked;
  ranked.reserve(kCalibrationFiles.size());
  for (const Target& each : builtinCalibrations()) {
    if ((!suits || suits(each)) && (!leavesOut || each.view<Card>() != borrower)) {
      ranked.emplace_back(distanceBetween(each.view<Card>(), borrower), &each);
    }
  }
  std::sort(ranked.begin(), ranked.end());
  std::vector<Target> nearest;
  nearest.reserve(ranked.size());
  for (const auto& [distance, each] : ranked) {
    nearest.push_back(*each);
  }
  return nearest;
}

} // namespace vcost::gpu
