#include "gpu/calibrations.hpp"

#include "gpu/card.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

namespace vcost::gpu {
namespace {

constexpr std::string_view kCalibrationGroup = "calibration.";

/// A target file that `vcost calibrate` wrote.
struct CalibrationFile {
  std::string_view card;
  std::string_view text;
};

constexpr auto kCalibrationFiles = std::to_array<CalibrationFile>({
#include "calibrations.inc"
});

bool hasKeyUnder(const Target& target, std::string_view prefix) {
  return std::ranges::any_of(target.settings(),
                             [&](const Setting& each) { return each.key.starts_with(prefix); });
}

/// Cards of one generation share a place. Other makers' cards are put beside Hopper.
int generationOf(const Card& card) {
  constexpr int kAda = 89;
  constexpr int kHopper = 90;
  const int capability = card.capability.value_or(kHopper);
  return capability == kAda ? kAda : capability - capability % 10;
}

auto distanceBetween(const Card& a, const Card& b) {
  return std::tuple(std::abs(generationOf(a) - generationOf(b)), a.capability != b.capability,
                    std::abs(std::log(a.bytesPerSecond / b.bytesPerSecond)));
}

} // namespace

std::string keyOf(std::string_view set, std::string_view number) {
  return fmt::format("{}{}.{}", kCalibrationGroup, set, number);
}

bool holdsSet(const Target& target, std::string_view set) {
  return hasKeyUnder(target, keyOf(set, ""));
}

std::optional<Target> ownCalibration(const Target& target) {
  std::optional<Target> found;
  const auto* named = std::ranges::find(kCalibrationFiles, target.name(), &CalibrationFile::card);
  if (named != kCalibrationFiles.end()) {
    found = Target::fromJson(named->text);
  } else if (hasKeyUnder(target, kCalibrationGroup)) {
    // What `vcost calibrate` wrote goes by the name of its file, and is still the card that it was.
    found = nearestCalibrations(target).front();
  }
  return found && found->view<Card>() == target.view<Card>() ? found : std::nullopt;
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
  std::ranges::stable_sort(nearest, {}, [&](const Target& each) {
    return distanceBetween(each.view<Card>(), target.view<Card>());
  });
  return nearest;
}

} // namespace vcost::gpu
