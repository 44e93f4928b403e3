#pragma once

#include "calibration/fit/model.hpp"

namespace vcost::calibration {

/// The forms that a vertex's formula may take, and the choice between them: one in its fields, a
/// correction of its present estimator, or both. Its models refer to it, and it to the data.
class Forms {
public:
  explicit Forms(const Dataset& data);
  Forms(const Forms&) = delete;
  Forms& operator=(const Forms&) = delete;

  [[nodiscard]] Model best(const RowNumbers& rows) const;
  /// The best formula in the built-in cycles alone, which answers however a query is put.
  [[nodiscard]] Model correction(const RowNumbers& rows) const;

private:
  Problem ofFields_;
  Problem ofBuiltin_;
  Problem ofBuiltinWithFloor_;
  Problem ofBoth_;
};

[[nodiscard]] RowNumbers allRowsOf(const Dataset& data);

} // namespace vcost::calibration
