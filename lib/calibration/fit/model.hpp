#pragma once

#include "calibration/fit/factors.hpp"
#include "calibration/numbers.hpp"

#include <compare>
#include <limits>
#include <set>
#include <vector>

namespace vcost::calibration {

/// Factors, as their positions in ascending order. A fixed cost has none.
using Product = std::vector<std::size_t>;

/// Where a term stands in "outside + max(first, second)".
enum class Side : std::uint8_t { Outside, First, Second };

struct Term {
  Product product{};
  Side side = Side::Outside;

  friend std::strong_ordering operator<=>(const Term&, const Term&) = default;
};

using Terms = std::vector<Term>;
using RowNumbers = std::vector<std::size_t>;

[[nodiscard]] bool hasSide(const Terms& terms, Side side);

/// Measured cycles, and what a formula for them may be made of.
struct Problem {
  const Dataset* data = nullptr;
  std::vector<Factor> factors{};
  /// Whether the terms are added to the built-in cycles. Such a formula has no maximum.
  bool isCorrection = false;

  [[nodiscard]] double baselineAt(const Point& point) const {
    return isCorrection ? point.back() : 0;
  }
  /// The sum of the penalties of its factors.
  [[nodiscard]] double penaltyOf(const Product& product) const;
};

/// A weighted sum of terms, to which the larger of two more such sums may be added.
struct Model {
  static constexpr double kUnfit = std::numeric_limits<double>::infinity();

  struct Sums {
    double outside = 0;
    double first = 0;
    double second = 0;
  };

  const Problem* problem = nullptr;
  Terms terms{};
  std::vector<double> coefficients{};
  /// The mean relative error, leaving out each row in turn.
  double error = kUnfit;
  /// The part of the score that is due to the error: n log of the squared errors.
  double deviance = kUnfit;
  /// Weighs the error against the number and the likelihood of the terms. Lower is better.
  double score = kUnfit;

  [[nodiscard]] bool isFit() const { return score < kUnfit; }
  [[nodiscard]] bool hasMaximum() const { return hasSide(terms, Side::First); }
  [[nodiscard]] Evidence weakestEvidence() const;
  /// The quantities that its factors read.
  [[nodiscard]] std::set<std::size_t> quantities() const;

  [[nodiscard]] Sums sumsAt(const Point& point) const;
  [[nodiscard]] double at(const Point& point) const;
  /// As a count of cycles, which is what its formula answers.
  [[nodiscard]] double estimateAt(const Point& point) const;
  [[nodiscard]] formula::Formula formula() const;
};

/// As many decimal digits as a double always keeps.
inline constexpr int kMostDigits = std::numeric_limits<double>::digits10;

} // namespace vcost::calibration
