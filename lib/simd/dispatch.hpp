#pragma once

// Chooses the widest Lanes that the processor has.

#include <cstddef>
#include <type_traits>

#ifdef VCOST_WITH_HIGHWAY
// Narrower x86 vectors cannot round, and gain too little to be worth compiling.
#define HWY_DISABLED_TARGETS                                                                       \
  (~(HWY_AVX3 | HWY_AVX2 | HWY_NEON | HWY_BASELINE_TARGETS | HWY_SCALAR | HWY_EMU128) | HWY_SVE |  \
   HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#define HWY_TARGET_INCLUDE "simd/lanes.hpp"
#include <hwy/foreach_target.h>
// That has read it for all sets but the one that every processor has.
#include "simd/lanes.hpp"
#endif

namespace vcost::simd {

/// Calls `body(std::type_identity<Lanes<Vectors>>())` as vector code, if there can be any.
template <std::size_t Vectors, typename Body>
void withWidestLanes([[maybe_unused]] const Body& body) {
  [[maybe_unused]] const auto runOn = [&]<typename Lanes>(std::type_identity<Lanes> lanes) {
    Lanes::run([&] { body(lanes); });
  };
#ifdef VCOST_WITH_HIGHWAY
  // Highway's own test is in its shared library, which takes 3 ms to load.
#if HWY_TARGETS & HWY_AVX3
  if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512vl")) {
    runOn(std::type_identity<N_AVX3::Lanes<Vectors>>());
    return;
  }
#endif
#if HWY_TARGETS & HWY_AVX2
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi2")) {
    runOn(std::type_identity<N_AVX2::Lanes<Vectors>>());
  }
#elif HWY_ARCH_ARM_A64
  runOn(std::type_identity<HWY_NAMESPACE::Lanes<Vectors>>());
#endif
#endif
}

/// Calls `body`. In Lanes all callers share its code, which keeps the build short.
template <typename Real, typename Body> auto outOfLine(const Body& body) {
  if constexpr (std::is_same_v<Real, double>) {
    return body();
  } else {
    return Real::run(body);
  }
}

} // namespace vcost::simd
