#pragma once

// How hand-written kernels finish a run that does not fill its last vector.

#include "common/loops.hpp"

namespace vcost::ipu {

/// Leftover elements handled without a loop: a branch for a pair, and one for an odd element.
struct BranchedTail {
  Count any; ///< Paid whenever something is left over.
  Count pair = 0;
  Count odd = 0;

  [[nodiscard]] constexpr Count cycles(Count leftover) const {
    return when(leftover != 0, any) + when(leftover >= 2, pair) + when(leftover % 2 == 1, odd);
  }
};

/// Cycles of the slowest worker when `vectors` are dealt out in turn, and the worker that is next
/// in line spends `tailCycles` on the leftover.
[[nodiscard]] constexpr Count slowestWhenDealt(PipelinedLoop loop, Count vectors, Count workers,
                                               Count tailCycles) {
  return max(loop.cycles(ceilDiv(vectors, workers)), loop.cycles(vectors / workers) + tailCycles);
}

} // namespace vcost::ipu
