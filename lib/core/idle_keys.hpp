#pragma once

// Without a warning, a key that an estimator never reads looks like hardware that buys nothing.

#include "vcost/target.hpp"

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace vcost {

struct Duration {
  std::uint64_t cycles;
  double seconds;
};

/// Whether some work takes the same time at two values of `key`.
[[nodiscard]] bool isSameTime(std::string_view key, Duration a, Duration b);

/// Whether the work would take the same time on `before`, where `key` has its old value.
using IsUnchanged = std::function<bool(std::string_view key, const Target& before)>;

/// A warning for each number in which `target` differs from `original` to no effect.
[[nodiscard]] std::vector<std::string> idleKeyWarnings(const Target& target, const Target& original,
                                                       const IsUnchanged& isUnchanged);

/// For a key whose change leaves the time as it was.
[[nodiscard]] std::string idleKeyWarning(std::string_view key);
/// For one that is known to be idle `where`, such as "above 8".
[[nodiscard]] std::string idleKeyWarning(std::string_view key, std::string_view where,
                                         std::string_view reason);

} // namespace vcost
