#pragma once

// The fitter's linear algebra, which keeps Eigen out of its other files.

#include <cstddef>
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
  /// Rows that alone decide a coefficient. No other row checks them, so the mean leaves them out.
  std::size_t loneRows = 0;
};

/// The combination of `columns` that is nearest to `response`; nothing if the rows do not determine
/// it with one to spare.
[[nodiscard]] std::optional<Solution> solve(const Columns& columns, const Column& response);

/// Tells what one more column would gain. This is far quicker than solving with it, and less exact.
class Projection {
public:
  /// There are no more columns than rows.
  Projection(const Columns& columns, const Column& response);

  /// The sum of squared errors that would remain if the product of `base` and `factor` joined the
  /// columns; infinite if it adds nothing to them.
  [[nodiscard]] double errorAfterAdding(const Column& base, const Column& factor);

private:
  Columns basis_;
  Column residual_;
  double error_ = 0;
  Column product_; ///< Kept to spare each call an allocation.
};

} // namespace vcost::calibration
