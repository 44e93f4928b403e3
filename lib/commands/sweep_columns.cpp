#include "commands/sweep_columns.hpp"

#include "commands/sweep.hpp"

#include <algorithm>

namespace vcost::commands {
namespace {

constexpr std::size_t kPointsInBlock = 1024;

bool holdsOnlyWholeNumbers(const Axis& axis) {
  for (std::size_t i = 0; i != axis.size(); ++i) {
    if (!axis.wholeNumber(i)) {
      return false;
    }
  }
  return true;
}

} // namespace

SweepColumns::SweepColumns(const VertexType& vertex, const Axes& fields) : vertex_(vertex) {
  for (const Axis& axis : fields) {
    if (axis.size() == 1) {
      continue;
    }
    if (!holdsOnlyWholeNumbers(axis) || declaredKind(vertex, axis.name()) == FieldKind::List) {
      names_.clear();
      return;
    }
    varying_.insert(varying_.begin(), axis);
    names_.push_back(axis.name());
    points_ *= axis.size();
  }
  position_ = points_;
  values_.resize(names_.size());
}

void SweepColumns::start(const Target& target, const std::function<Fields()>& first) {
  call_.reset();
  bound_.reset();
  position_ = 1; // If this throws, it is the first point that is refused.
  Fields fixed;
  for (const Field& field : first()) {
    if (std::ranges::find(names_, field.name()) == names_.end()) {
      fixed.push_back(field);
    } else if (field.view().layouts().depth() != 0) {
      fixed.emplace_back(field.name(), Value(), field.view().layouts());
    }
  }
  bound_ = vertex_.bind(target, names_, fixed);
  position_ = 0;
}

std::optional<Result> SweepColumns::next() {
  const std::size_t point = position_++;
  if (bound_ && point % kPointsInBlock == 0) {
    beginBlock(point, *bound_);
  }
  try {
    return call_ ? std::optional(call_->next()) : std::nullopt;
  } catch (const Error&) {
    call_.reset(); // It cannot step over the point.
    throw;
  }
}

void SweepColumns::beginBlock(std::size_t first, const BoundEstimator& bound) {
  const std::size_t count = std::min(kPointsInBlock, points_ - first);
  for (std::vector<std::uint64_t>& column : values_) {
    column.resize(count);
  }
  std::vector<std::size_t> at = coordinatesOf(first, varying_);
  for (std::size_t row = 0; row != count; ++row, stepToNextPoint(at, varying_)) {
    for (std::size_t i = 0; i != at.size(); ++i) {
      values_[at.size() - 1 - i][row] = varying_[i].wholeNumber(at[i]).value_or(0);
    }
  }
  columns_.assign(values_.begin(), values_.end());
  call_.emplace(bound, columns_, count);
}

} // namespace vcost::commands
