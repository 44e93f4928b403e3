#pragma once

#include "calibration/fit/dataset.hpp"

#include <cstddef>
#include <cstdint>
#include <vector>

namespace vcost::calibration {

/// How well the measured values of a quantity could show that it counts in steps, best first.
enum class Evidence : std::uint8_t {
  NeedsNone, ///< The factor is the quantity as it is.
  StandsIn,  ///< It has no steps either, but takes the place of hidden ones.
  Seen,      ///< Several values share a tread, so the cycles would stand still between them.
  Inferred,  ///< The values would only stray from a straight line.
  Hidden,    ///< Past the first tread each value ends one, as powers of two do. Nothing would show.
};

/// Numbers of the target that multiply a step, as their positions among the quantities.
using Scale = std::vector<std::size_t>;

/// What the terms of a formula are products of: a quantity, or the steps that it takes.
struct Factor {
  /// n, ceil(n/step), floor(n/step), or max(1, n/step), the smooth twin of a hidden ceil.
  enum class Shape : std::uint8_t { Plain, Ceil, Floor, AtLeastOne };

  std::size_t quantity = 0;
  /// How unlikely it is before the data are seen, as -2 log p.
  double cost = 0;
  Shape shape = Shape::Plain;
  double step = 1;
  Scale scale{};
  Evidence evidence = Evidence::NeedsNone;
  /// Nothing about the machine suggests its step.
  bool isOdd = false;
  /// It may be a term, but no part of a product.
  bool standsAlone = false;

  /// The quantity over the step.
  [[nodiscard]] double ratioAt(const Point& point) const;
  [[nodiscard]] double at(const Point& point) const;
  [[nodiscard]] formula::Formula formula(const Dataset& data) const;
};

/// For each field or number of the target that varies: itself, and then its steps.
[[nodiscard]] std::vector<Factor> factorsOf(const Dataset& data);

} // namespace vcost::calibration
