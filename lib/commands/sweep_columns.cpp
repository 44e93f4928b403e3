#include "commands/sweep_columns.hpp"

#include "commands/sweep.hpp"

#include <algorithm>

namespace vcost::commands {
namespace {

/// Empty unless all its values are such.
std::vector<std::uint64_t> wholeNumbersOf(const Axis& axis) {
  std::vector<std::uint64_t> numbers;
  for (std::size_t i = 0; i != axis.size(); ++i) {
    const io::Json value = axis.value(i);
    if (!value.is(io::JsonKind::Number) || value.scalar().kind() != ValueView::Kind::Unsigned) {
      return {};
    }
    numbers.push_back(value.scalar().size());
  }
  return numbers;
}

} // namespace

SweepColumns::SweepColumns(const VertexType& vertex, const Grid& grid) : vertex_(vertex) {
  static_cast<void>(grid.size());
  for (const Axis& axis : grid.axes) {
    points_ *= axis.size();
  }
  std::size_t repeats = 1; // The first axis varies fastest.
  for (const Axis& axis : grid.axes) {
    if (axis.size() == 1) {
      continue;
    }
    const std::vector<std::uint64_t> numbers = wholeNumbersOf(axis);
    if (numbers.empty() || declaredKind(vertex, axis.name()) == FieldKind::List) {
      names_.clear();
      return;
    }
    std::vector<std::uint64_t>& column = values_.emplace_back(points_);
    for (std::size_t point = 0; point != points_; ++point) {
      column[point] = numbers[point / repeats % numbers.size()];
    }
    names_.push_back(axis.name());
    repeats *= numbers.size();
  }
  columns_.assign(values_.begin(), values_.end());
}

void SweepColumns::start(const Target& target, const Fields& first) {
  call_.reset();
  Fields fixed;
  for (const Field& field : first) {
    if (std::find(names_.begin(), names_.end(), field.name()) == names_.end()) {
      fixed.push_back(field);
    } else if (field.view().layouts().depth() != 0) {
      fixed.emplace_back(field.name(), Value(), field.view().layouts());
    }
  }
  const BoundEstimator& bound = bound_.emplace(vertex_.bind(target, names_, fixed));
  call_ = std::make_unique<detail::ColumnCall>(bound, columns_, points_);
}

std::optional<Result> SweepColumns::next() {
  try {
    return call_ ? std::optional(call_->next()) : std::nullopt;
  } catch (const Error&) {
    call_.reset(); // It cannot step over the point.
    throw;
  }
}

} // namespace vcost::commands
