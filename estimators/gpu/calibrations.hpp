#pragma once

// Where a card's numbers come from: its own target, a built-in calibration, or another card's.

#include "vcost/target.hpp"

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace vcost::gpu {

inline constexpr std::string_view kCalibrationGroup = "calibration.";
/// If true, a card borrows as though it had never been timed. That shows how well borrowing works.
inline constexpr std::string_view kLeaveOutKey = "calibration.leaveOut";

/// Throws BadTarget.
[[noreturn]] void rejectKey(const std::string& key, std::string_view problem);

/// The target key of one number of a set, such as "calibration.matmul16.rate".
[[nodiscard]] std::string keyOf(std::string_view set, std::string_view number);

/// The set to which a key belongs, such as "matmul16"; empty if it is no key of a set.
[[nodiscard]] std::string_view setOf(std::string_view key);

/// How many keys of the set `target` holds.
[[nodiscard]] std::size_t keysHeld(const Target& target, std::string_view set);
[[nodiscard]] inline bool holdsSet(const Target& target, std::string_view set) {
  return keysHeld(target, set) != 0;
}

/// The built-in calibration of the very card that `target` describes, whatever its name.
[[nodiscard]] std::optional<Target> ownCalibration(const Target& target);

/// The built-in calibrations, or only those that `suit`, the most like `target` first.
[[nodiscard]] std::vector<Target>
nearestCalibrations(const Target& target, const std::function<bool(const Target&)>& suits = {});

} // namespace vcost::gpu
