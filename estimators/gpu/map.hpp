#pragma once

#include "gpu/kernel.hpp"
#include "vcost/field_spec.hpp"

namespace vcost::gpu {

/// The sharpness with which a simple kernel's instructions hide behind its memory traffic.
inline constexpr double kStreamingOverlap = 4;

/// Adds the fields that count the element-wise work which is fused beside a vertex's own op.
[[nodiscard]] FieldSpecs withFusedFields(FieldSpecs fields);
/// The time for which that work would keep all SMs busy.
[[nodiscard]] double fusedSeconds(const Vertex& v, const Card& card);

/// A kernel that does next to nothing with each of `elements`, spread evenly over the SMs, and is
/// busy for `fused` seconds besides.
[[nodiscard]] Time plainPassTime(double elements, double bytes, double fused, const Target& target,
                                 Kernel& kernel);

} // namespace vcost::gpu
