#pragma once

#include "vcost/estimate.hpp"
#include "vcost/target.hpp"
#include "vcost/vertex.hpp"

#include <cstdint>

namespace vcost::ipu {

/// The estimator of a vertex that has no model, only a constant:
/// `Estimator::of<placeholder<10>>()`. Its family declares Fidelity::Placeholder.
template <std::uint64_t Cycles>
[[nodiscard]] Estimate placeholder(const Vertex& /*v*/, const IpuTarget& /*ipu*/) {
  return {.cycles = Cycles};
}

} // namespace vcost::ipu
