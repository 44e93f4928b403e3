#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace vcost::calibration::trace {

/// A GPU as its driver describes it.
struct Device {
  std::string name; ///< Such as "NVIDIA H100 80GB HBM3".
  std::uint64_t sms = 0;
  std::uint64_t memoryBytes = 0;
};

/// The name of the built-in target that is this very card, and not merely a relative of it.
[[nodiscard]] std::optional<std::string> builtinCard(const Device& device);

} // namespace vcost::calibration::trace
