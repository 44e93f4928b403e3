#pragma once

// NumPy arrays as the values of many queries.

#include "core/column_call.hpp"
#include "native.hpp"

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

namespace vcost::python {

/// One field of many queries: the elements of a contiguous array, or for each the same value,
/// which comes in a tuple.
class Column {
public:
  Column(std::string_view field, py::handle source) {
    if (py::isinstance<py::tuple>(source)) {
      constant_ = toValue(field, source.cast<py::tuple>()[0]);
    } else {
      array_ = source.cast<py::buffer>().request();
    }
  }

  ValueView operator[](std::size_t row) const {
    switch (array_.format[0]) {
    case '\0':
      return constant_.view();
    case '?':
      return at<std::uint8_t>(row) != 0;
    case 'd':
      return at<double>(row);
    case 'l':
    case 'q':
      return at<std::int64_t>(row);
    default:
      return at<std::uint64_t>(row);
    }
  }

  /// All `rows` values, if they are whole numbers that the column call can take.
  std::optional<BoundEstimator::Column> wholeNumbers(std::size_t rows) {
    const char format = array_.format[0];
    if (format == '\0' && constant_.view().kind() == ValueView::Kind::Unsigned) {
      repeated_.assign(rows, constant_.view().size());
      return repeated_;
    }
    if (format == '\0' || format == '?' || format == 'd') {
      return std::nullopt;
    }
    const BoundEstimator::Column numbers(static_cast<const std::uint64_t*>(array_.ptr), rows);
    const auto isNegative = [](std::uint64_t bits) { return static_cast<std::int64_t>(bits) < 0; };
    if ((format == 'l' || format == 'q') && std::ranges::any_of(numbers, isNegative)) {
      return std::nullopt;
    }
    return numbers;
  }

private:
  template <typename Element> [[nodiscard]] Element at(std::size_t row) const {
    return static_cast<const Element*>(array_.ptr)[row];
  }

  Value constant_;
  py::buffer_info array_;
  std::vector<std::uint64_t> repeated_;
};

/// The result for each row of some columns in turn: by the column call if they hold only whole
/// numbers, and else by a call for each.
class RowResults {
public:
  RowResults(const BoundEstimator& estimator, std::span<Column> columns, std::size_t rows)
      : estimator_(&estimator), columns_(columns), views_(columns.size()) {
    for (Column& column : columns) {
      const std::optional<BoundEstimator::Column> numbers = column.wholeNumbers(rows);
      if (!numbers) {
        return;
      }
      numbers_.push_back(*numbers);
    }
    call_.emplace(estimator, numbers_, rows);
  }

  Result next() {
    if (call_) {
      return call_->next();
    }
    std::ranges::transform(columns_, views_.begin(),
                           [&](const Column& column) { return column[row_]; });
    ++row_;
    return detail::ColumnCall::one(*estimator_, views_);
  }

private:
  const BoundEstimator* estimator_;
  std::span<const Column> columns_;
  std::vector<ValueView> views_;
  std::size_t row_ = 0;
  std::vector<BoundEstimator::Column> numbers_;
  std::optional<detail::ColumnCall> call_;
};

} // namespace vcost::python
