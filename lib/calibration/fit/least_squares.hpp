#pragma once

// The fitter's linear algebra. Only least_squares.cpp compiles Eigen.

#include <optional>
#include <vector>

namespace vcost::calibration {

/// A value for each row.
using Column = std::vector<double>;
using Columns = std::vector<Column>;

struct Solution {
  std::vector<double> coefficients;
  /// The mean size of the errors, each from a fit to all the other rows.
  double leftOutError = 0;
};

/// The combination of `columns` that is nearest to `wanted`. Nothing if the rows do not determine
/// it, or would not without one of them.
[[nodiscard]] std::optional<Solution> solve(const Columns& columns, const Column& wanted);

/// Element [b][f] is the sum of squared errors that would remain if the product of `bases[b]` and
/// `factors[f]` joined `columns`; infinite if it adds nothing to them. This is far quicker than
/// solving for each, and less exact.
[[nodiscard]] Columns errorsAfterAdding(const Columns& columns, const Column& wanted,
                                        const Columns& bases, const Columns& factors);

} // namespace vcost::calibration
