#pragma once

#include "gpu/kernel.hpp"
#include "vcost/field_spec.hpp"

#include <algorithm>
#include <array>

namespace vcost::gpu {

/// Cycles are those of one SM, for each element.
struct MapNumbers {
  double launchMicroseconds = 1.8;
  double geluCycles = 0.42;
  double swigluCycles = 0.85;
  double bandwidth = 0.87;
  double l2Share = 0.6;
};

inline constexpr auto kMapSpecs = std::to_array<NumberSpec<MapNumbers>>({
    {&MapNumbers::launchMicroseconds, {"launchMicroseconds", 0.3, 100, 0.2}},
    {&MapNumbers::geluCycles, {"geluCycles", 0.02, 5, 0.5}},
    {&MapNumbers::swigluCycles, {"swigluCycles", 0.02, 5, 0.5}},
    {&MapNumbers::bandwidth, {"bandwidth", 0.1, 0.93, 0.15, kByMemory}},
    {&MapNumbers::l2Share, {"l2Share", 0.03, 1.5, 0.5}},
});
inline constexpr NumberSet<MapNumbers> kMap{"map", kMapSpecs};

inline constexpr double kPlainCycles = 0.05;
/// An SM's special function units give 16 results a cycle, and such an op needs about two.
inline constexpr double kSpecialCycles = 2.0 / 16;

/// The sharpness with which a simple kernel's instructions hide behind its memory traffic.
inline constexpr double kStreamingOverlap = 4;

/// Adds the fields that count the element-wise work which is fused beside a vertex's own op.
[[nodiscard]] FieldSpecs withFusedFields(FieldSpecs fields);

/// What operations take in addition if they are in f64. A card has fewer units for that, and none
/// for its functions, which are polynomials of about a dozen terms.
template <typename Real>
[[nodiscard]] Real doubleSeconds(const Card& card, Element type, const Real& operations,
                                 const Real& functions) {
  constexpr double kTerms = 12;
  if (type != Element::F64) {
    return 0.0;
  }
  const double each = 2 / card.unitsFor(type).flopsPerSecond;
  return operations * std::max(0.0, each - (2 / card.fpuFlopsPerSecond())) +
         functions * (kTerms * each);
}

/// The time for which the fused work would keep all SMs busy.
template <typename Real>
[[nodiscard]] Real fusedSeconds(Vertices<Real>& v, const Card& card, Element type) {
  const Real operations = v.number("extraFlops").real();
  const Real functions = v.number("extraFunctions").real();
  // The peak counts a multiply-add as two, but a lone operation takes an FPU's cycle too.
  return operations * (2 / card.fpuFlopsPerSecond()) +
         functions * (kSpecialCycles / (card.sms * card.clockHz)) +
         doubleSeconds(card, type, operations, functions);
}

/// A kernel that spreads `cycles` evenly over the SMs, and is busy for `fused` seconds besides.
template <typename Real>
[[nodiscard]] Time<Real> passTime(const Card& card, const MapNumbers& numbers, const Real& cycles,
                                  const Real& bytes, const Real& fused) {
  return Time<Real>{.launch = numbers.launchMicroseconds * kMicrosecond} +
         working(cycles / (card.sms * card.clockHz) + fused,
                 MemoryUse{numbers.bandwidth, numbers.l2Share}.seconds(card, bytes),
                 kStreamingOverlap);
}

} // namespace vcost::gpu
