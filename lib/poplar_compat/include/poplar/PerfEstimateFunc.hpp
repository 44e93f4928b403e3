#pragma once

#include "poplar/Target.hpp"
#include "poplar/VertexIntrospector.hpp"

#include <cstdint>
#include <functional>

namespace poplar {

/// What an estimator returns. A bare integer converts to one with no flops.
struct VertexPerfEstimate {
  VertexPerfEstimate(std::uint64_t cycleCount = 0, std::uint64_t flopCount = 0)
      : cycles(cycleCount), flops(flopCount) {}

  std::uint64_t cycles;
  std::uint64_t flops;
};

using PerfEstimateFunc =
    std::function<VertexPerfEstimate(const VertexIntrospector&, const Target&)>;

} // namespace poplar
