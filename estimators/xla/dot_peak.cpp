#include "xla/dot_peak.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <string_view>

namespace vcost::xla {
namespace {

/// Multiply-adds on real numbers that one on complex numbers takes.
constexpr double kComplexProducts = 4;

/// NVIDIA's came with sm_70, and AMD's with gfx908.
bool hasMatrixUnits(std::string_view architecture) {
  constexpr int kFirstWithTensorCores = 70;
  constexpr std::string_view kNvidia = "sm_";
  if (architecture.starts_with(kNvidia)) {
    int capability = 0;
    std::from_chars(architecture.data() + kNvidia.size(), architecture.data() + architecture.size(),
                    capability);
    return capability >= kFirstWithTensorCores;
  }
  return std::ranges::any_of(std::array{"gfx908", "gfx90a", "gfx94", "gfx95", "gfx11", "gfx12"},
                             [&](const char* start) { return architecture.starts_with(start); });
}

/// The name under which a target keeps the rate of a type: its formats and both signs share one.
std::string rateName(ElementType type) {
  const std::string name(spelling(type));
  if (isFloating(type)) {
    return name.substr(0, name.find('e'));
  }
  return fmt::format("s{}", std::max<Count>(2, bitsOf(type)).value());
}

std::optional<double> matrixRateOf(const Target& target, ElementType type) {
  // XLA multiplies f32 as TF32 where it can.
  const std::optional<double> reduced =
      type == ElementType::F32 ? target.matrixRate(Element::Tf32) : std::nullopt;
  return reduced ? reduced : target.gpu().matrixRate(rateName(type));
}

DotPeak peakOfFpus(const Target& target, ElementType type) {
  const GpuTarget& gpu = target.gpu();
  const double wordRate = 2 * target.clockHz() * (gpu.sms * gpu.fpusPerSm).real();
  DotPeak peak{bitsOf(type) > 32 ? wordRate / 2 : wordRate};
  const std::string key = "matrixFlopsPerSecond." + rateName(type);
  if (type == ElementType::F64) {
    const std::optional<double> own = target.number("f64FlopsPerSecond");
    peak.flopsPerSecond = own.value_or(peak.flopsPerSecond);
    if (!own) {
      peak.warning =
          "the target does not give 'f64FlopsPerSecond', so half of its f32 rate stands in";
    }
  } else if (bitsOf(type) != 32) {
    peak.warning = fmt::format("the target has no '{}', so {}the f32 rate of its FPUs stands in",
                               key, bitsOf(type) > 32 ? "half " : "");
  }
  if (gpu.matrixFlopsPerSecond.empty() && hasMatrixUnits(target.architecture())) {
    peak.warning =
        fmt::format("{} has matrix units, but the target gives no rates for them, so that "
                    "of its FPUs stands in; set '{}' if they take this type",
                    target.architecture(), key);
  }
  return peak;
}

DotPeak peakOf(const Target& target, ElementType type) {
  using enum ElementType;
  if (type == C64 || type == C128) {
    DotPeak peak = peakOf(target, type == C64 ? F32 : F64);
    peak.flopsPerSecond /= kComplexProducts;
    return peak;
  }
  if (const std::optional<double> own = matrixRateOf(target, type)) {
    return {*own};
  }
  // A narrow type that the matrix units lack is widened until they take it.
  for (const ElementType wider : {isFloating(type) ? F8E4M3FN : S8, F16}) {
    if (const std::optional<double> rate = matrixRateOf(target, wider); rate && bitsOf(type) <= 8) {
      return {*rate,
              fmt::format("the target has no 'matrixFlopsPerSecond.{}', so its {} rate stands in",
                          rateName(type), rateName(wider))};
    }
  }
  return peakOfFpus(target, type);
}

} // namespace

DotPeaks::DotPeaks(const Target& target) {
  for (const ElementType type : elementTypes()) {
    byType_.at(static_cast<std::size_t>(type)) = peakOf(target, type);
  }
}

const DotPeak& DotPeaks::of(ElementType lhs, ElementType rhs) const {
  const DotPeak& left = byType_.at(static_cast<std::size_t>(lhs));
  const DotPeak& right = byType_.at(static_cast<std::size_t>(rhs));
  // Of two equal rates, the one with a warning.
  if (left.flopsPerSecond == right.flopsPerSecond) {
    return left.warning.empty() ? right : left;
  }
  return left.flopsPerSecond < right.flopsPerSecond ? left : right;
}

} // namespace vcost::xla
