#pragma once

#include "calibration/fit/least_squares.hpp"
#include "calibration/measurements/measurements.hpp"
#include "formula/formula.hpp"

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace vcost::calibration {

/// The measurements of one vertex, in the order of their files.
using Sample = std::vector<const Measurement*>;

/// A number that each measurement has, and how a formula reads it.
struct Quantity {
  enum class Source : std::uint8_t { Field, Target, Builtin };

  formula::Formula formula;
  Source source = Source::Field;
  bool varies = false;
};

/// A value for each quantity.
using Point = std::vector<double>;

/// A sample as numbers. Repeats of a query make one row, and rows are shuffled with a fixed seed.
struct Dataset {
  struct Row {
    Point point;
    double cycles; ///< The median of the repeats.
    Sample repeats;
  };

  /// The fields that every measurement has.
  FieldSpecs fields;
  /// Their values, or for a list its length, sum and maximum; then the numbers of the target that
  /// shape a kernel; then the cycles of the present estimator, unless that is a placeholder.
  std::vector<Quantity> quantities;
  std::vector<Row> rows;
  /// How many threads or cores of the machine share a kernel's work.
  std::uint64_t workers = 1;

  [[nodiscard]] bool hasBuiltin() const {
    return !quantities.empty() && quantities.back().source == Quantity::Source::Builtin;
  }
  /// The different values that a quantity takes, in ascending order.
  [[nodiscard]] Column levelsOf(std::size_t quantity) const;
};

/// `present` is the vertex's estimator, if it has one. The fields in `unused` give no quantity.
/// Errors name the vertex and a line.
[[nodiscard]] Dataset tabulate(const Sample& sample, const std::optional<VertexType>& present,
                               const std::set<std::string>& unused);

/// The value of a field; absent if the measurement lacks it.
[[nodiscard]] ValueView valueIn(const Measurement& measurement, const std::string& field);

} // namespace vcost::calibration
