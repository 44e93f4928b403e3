#pragma once

#include "gpu/kernel.hpp"

namespace vcost::gpu {

/// The sharpness with which a simple kernel's instructions hide behind its memory traffic.
inline constexpr double kStreamingOverlap = 4;

/// A kernel that does next to nothing with each of `elements`, spread evenly over the SMs.
[[nodiscard]] Time plainPassTime(double elements, double bytes, const Target& target,
                                 Kernel& kernel);

} // namespace vcost::gpu
