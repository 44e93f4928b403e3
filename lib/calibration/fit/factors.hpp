#pragma once

#include "calibration/fit/least_squares.hpp"
#include "formula/formula.hpp"

#include <cstdint>
#include <vector>

namespace vcost::calibration {

/// A number that each measurement has, and how a formula reads it.
struct Quantity {
  formula::Formula formula;
  Column values;

  [[nodiscard]] bool varies() const;
};

/// What the terms of a formula are products of: a quantity, or the steps that it takes.
struct Factor {
  enum class Rounding : std::uint8_t { None, Up, Down };

  const Quantity* quantity = nullptr;
  /// How unlikely it is before the data are seen, as -2 log p.
  double cost = 0;
  Rounding rounding = Rounding::None;
  std::uint64_t step = 1;
  /// A number of the target that multiplies `step`; may be null.
  const Quantity* scale = nullptr;
  /// It may be a term, but no part of a product.
  bool standsAlone = false;

  [[nodiscard]] double at(std::size_t row) const;
  [[nodiscard]] formula::Formula formula() const;
};

/// What the targets suggest about the steps.
struct StepHints {
  /// An IPU's workers, or a GPU's SMs.
  std::uint64_t workers = 1;
  /// Numbers of the target that differ between the rows.
  std::vector<Quantity> scales;
};

/// The factors that `quantities` offer. They refer to both arguments.
[[nodiscard]] std::vector<Factor> factorsOf(const std::vector<Quantity>& quantities,
                                            const StepHints& hints);

} // namespace vcost::calibration
