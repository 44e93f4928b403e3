#pragma once

#include <cstdint>
#include <string_view>

namespace vcost::model {

/// Of the devices that split a layer, and of the stages of a pipeline.
inline constexpr std::uint64_t kMostDevices = 1024;

/// Throws BadInput if a count is zero, and Limit if it is too large. `name` is "batch", "prompt",
/// "generate", "devices" or "stages".
void checkCount(std::string_view name, std::uint64_t count);

} // namespace vcost::model
