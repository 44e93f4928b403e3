#pragma once

// The shapes that recur in IPU kernels. Costs are in issue slots of one worker.

#include "vcost/count.hpp"
#include "vcost/list.hpp"
#include "vcost/target.hpp"
#include "vcost/type.hpp"

namespace vcost::ipu {

/// `cost` if `condition` holds, and otherwise nothing. Both are evaluated.
[[nodiscard]] constexpr Count when(bool condition, Count cost) { return condition ? cost : 0; }

/// PopLibs counts no flops for integer types.
[[nodiscard]] constexpr Count flopsIfFloating(Type type, Count flops) {
  return when(isFloating(type), flops);
}

/// A run of elements as a kernel walks it: whole vectors, then what is left over.
struct Run {
  Count vectors;
  Count leftover;
};

[[nodiscard]] constexpr Run inVectors(Count elements, Count vectorWidth) {
  return {elements / vectorWidth, elements % vectorWidth};
}

/// The run of the busiest worker when whole vectors are dealt out evenly. It takes the leftover
/// too.
[[nodiscard]] constexpr Run splitOverWorkers(Count elements, Count vectorWidth, Count workers) {
  const Run whole = inVectors(elements, vectorWidth);
  return {ceilDiv(whole.vectors, workers), whole.leftover};
}

/// Tile cycles of a vertex whose supervisor starts all workers and waits for the busiest.
[[nodiscard]] constexpr Count onAllWorkers(const IpuTarget& ipu, Count supervisorCycles,
                                           Count busiestWorker) {
  return supervisorCycles + ipu.workerContexts * busiestWorker;
}

/// A software-pipelined loop that is skipped when it has no work.
struct PipelinedLoop {
  Count first; ///< One pass, with the filling and draining of the pipeline.
  Count next;  ///< Each further pass.

  [[nodiscard]] constexpr Count cycles(Count passes) const {
    return passes == 0 ? 0 : first + next * (passes - 1);
  }
};

/// The end of a run that does not fill a vector: 32-bit words, then a last 16-bit element.
struct Tail {
  Count perWord;
  Count halfWord;

  [[nodiscard]] constexpr Count cycles(Count leftover, Type type) const {
    const Count bytes = leftover * sizeOf(type);
    return perWord * (bytes / 4) + when(bytes % 4 != 0, halfWord);
  }
};

/// The sum of `cost(size)` over the row sizes of a 2-D edge.
template <typename Cost> [[nodiscard]] Count sumOverRows(List rowSizes, const Cost& cost) {
  Count total;
  for (const Count size : rowSizes) {
    total += cost(size);
  }
  return total;
}

} // namespace vcost::ipu
