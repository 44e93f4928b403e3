#pragma once

#include "vcost/registry.hpp"

namespace vcost::gpu {

/// Adds the GPU kernels that are calibrated on hardware. Link `vcost::gpu`.
void addEstimators(Registry& registry);

} // namespace vcost::gpu
