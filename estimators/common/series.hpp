#pragma once

// Closed forms for loop nests whose inner loops shorten as the outer one advances.

#include "vcost/count.hpp"

namespace vcost::ipu {

/// 1 + 2 + ... + n: the elements of a triangular matrix of order `n`.
[[nodiscard]] constexpr Count triangularNumber(Count n) { return n * (n + 1) / 2; }

/// The sum of the first `n` triangular numbers.
[[nodiscard]] constexpr Count tetrahedralNumber(Count n) {
  return triangularNumber(n) * (n + 2) / 3;
}

/// The trip count of an inner loop, which falls by `drop` with each pass of the outer one.
struct Trips {
  Count first;
  Count drop = 0;

  [[nodiscard]] constexpr Count inPass(Count pass) const { return first - drop * pass; }
};

/// How often the body of loop `b`, within loop `a`, runs in `passes` passes. Neither may fall below
/// zero.
[[nodiscard]] constexpr Count nestedTrips(Count passes, Trips a, Trips b = {.first = 1}) {
  if (passes == 0) {
    return 0;
  }
  // Counted from the last pass both loops grow, so no term is negative.
  const Count last = passes - 1;
  const Count leastA = a.inPass(last);
  const Count leastB = b.inPass(last);
  const Count linear = (leastA * b.drop + leastB * a.drop) * last * passes / 2;
  const Count quadratic = a.drop * b.drop * last * passes;
  return leastA * leastB * passes + linear + (quadratic + 2 * quadratic * last) / 6;
}

} // namespace vcost::ipu
