#pragma once

// The kernels that scale B, and perhaps A, and accumulate into A.

#include "vcost/estimate.hpp"
#include "vcost/target.hpp"
#include "vcost/vertex.hpp"

#include <cstdint>

namespace vcost::popops {

enum class ScaledOp : std::uint8_t { Add, Subtract, AxPlusBy, AxMinusBy };

[[nodiscard]] constexpr bool scalesBoth(ScaledOp op) {
  return op == ScaledOp::AxPlusBy || op == ScaledOp::AxMinusBy;
}

struct ScaledKernel {
  ScaledOp op;
  Type aType;
  Type bType;
  Type scaleType;
  bool constrained; ///< A and B lie in different memory elements, so they load together.
};

/// Each reads the size of the edge A, and the layouts of A and B.
[[nodiscard]] Estimate scaled1D(const Vertex& v, const IpuTarget& ipu, ScaledKernel kernel);
[[nodiscard]] Estimate scaled2D(const Vertex& v, const IpuTarget& ipu, ScaledKernel kernel);

} // namespace vcost::popops
