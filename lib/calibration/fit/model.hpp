#pragma once

#include "calibration/fit/factors.hpp"

#include <limits>
#include <vector>

namespace vcost::calibration {

/// A product of factors, as their positions in ascending order. The fixed cost has none.
using Term = std::vector<std::size_t>;
using Terms = std::vector<Term>;
using RowNumbers = std::vector<std::size_t>;

/// Measured cycles, and what a formula for them may be made of.
struct Problem {
  const Column* cycles = nullptr;
  std::vector<Factor> factors;
  /// What the terms are added to; may be null.
  const Quantity* baseline = nullptr;

  [[nodiscard]] double baselineAt(std::size_t row) const;
  [[nodiscard]] double productAt(const Term& term, std::size_t row) const;
  /// The costs of its factors together.
  [[nodiscard]] double costOf(const Term& term) const;
};

/// A weighted sum of terms.
struct Model {
  const Problem* problem = nullptr;
  Terms terms{};
  std::vector<double> coefficients{};
  /// The mean relative error, leaving out each row in turn.
  double error = std::numeric_limits<double>::infinity();
  /// Weighs the error against the number and the likelihood of the terms. Lower is better.
  double score = std::numeric_limits<double>::infinity();

  [[nodiscard]] double at(std::size_t row) const;
  [[nodiscard]] formula::Formula formula() const;
};

/// As many decimal digits as a double always keeps.
inline constexpr int kMostDigits = std::numeric_limits<double>::digits10;

/// `number`, rounded to that many significant digits.
[[nodiscard]] double withDigits(double number, int digits);

} // namespace vcost::calibration
