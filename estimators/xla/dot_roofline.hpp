#pragma once

#include "vcost/target.hpp"
#include "xla/element_type.hpp"

#include <array>
#include <compare>
#include <span>

namespace vcost::xla {

/// The extents b, m, n and k: b products of [m,k] and [k,n].
using DotShape = std::array<double, 4>;

struct DotTypes {
  ElementType lhs;
  ElementType rhs;
  ElementType out;

  friend auto operator<=>(const DotTypes&, const DotTypes&) = default;
};

struct DotSample {
  DotShape shape;
  double seconds = 0;
};

/// A matmul as a launch, then arithmetic that overlaps with one pass over the three matrices.
struct Roofline {
  DotTypes types;
  double launchSeconds = 0;
  double flopsPerSecond = 0;
  double bytesPerSecond = 0;

  [[nodiscard]] double computeSeconds(const DotShape& shape) const;
  [[nodiscard]] double memorySeconds(const DotShape& shape) const;
  /// A smooth maximum of those two, since real kernels hide the shorter only in part.
  [[nodiscard]] double workSeconds(const DotShape& shape) const;
  [[nodiscard]] double seconds(const DotShape& shape) const {
    return launchSeconds + workSeconds(shape);
  }

  friend auto operator<=>(const Roofline&, const Roofline&) = default;
};

/// From the launch time and peak rates of a GPU.
[[nodiscard]] Roofline peakRoofline(const Target& target, const DotTypes& types);

/// The roofline that best matches `samples`. What they leave open stays as in `peak`.
[[nodiscard]] Roofline fitRoofline(std::span<const DotSample> samples, const Roofline& peak);

} // namespace vcost::xla
