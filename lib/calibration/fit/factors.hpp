#pragma once

#include "calibration/fit/dataset.hpp"

#include <cstddef>
#include <cstdint>
#include <vector>

namespace vcost::calibration {

/// How well the measured values of a quantity could show that it counts in steps, best first.
enum class Evidence : std::uint8_t {
  NoStep,   ///< The factor is the plain quantity.
  Smoothed, ///< max(1, n/step), which replaces a hidden step.
  Seen,     ///< Several values lie on one plateau, where the cycles would stay the same.
  Inferred, ///< The values would only stray from a straight line.
  Hidden,   ///< Each value is below the step or a multiple of it, so nothing would show.
};

/// Numbers of the target that multiply a step, as their positions among the quantities.
using Scale = std::vector<std::size_t>;

/// What the terms of a formula are products of: a quantity, or the steps that it takes.
struct Factor {
  /// n, ceil(n/step), floor(n/step), or max(1, n/step), which smooths a hidden ceil.
  enum class Shape : std::uint8_t { Plain, Ceil, Floor, AtLeastOne };

  std::size_t quantity = 0;
  /// Its prior, as -2 log p.
  double penalty = 0;
  Shape shape = Shape::Plain;
  double step = 1;
  Scale scale{};
  Evidence evidence = Evidence::NoStep;
  /// Nothing about the machine suggests its step.
  bool isUnusual = false;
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
