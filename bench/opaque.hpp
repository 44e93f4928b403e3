#pragma once

#include <benchmark/benchmark.h>

namespace vcost::bench {

/// Hides a constant from the compiler. A planner learns types and functions at run time, so a
/// baseline may not fold them either.
template <typename T> T opaque(T value) {
  benchmark::DoNotOptimize(value);
  return value;
}

} // namespace vcost::bench
