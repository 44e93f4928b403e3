#pragma once

#include "commands/grid/axis.hpp"
#include "core/column_call.hpp"
#include "vcost/registry.hpp"

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace vcost::commands {

/// Takes the points of a sweep's fields through the column call, a block at a time.
class SweepColumns {
public:
  /// The first of `fields` varies fastest.
  SweepColumns(const VertexType& vertex, const Axes& fields);

  /// Whether the next point is the first on a target, so that `start` is due. It never is unless
  /// some fields vary, and each of those takes only whole numbers.
  [[nodiscard]] bool awaitsStart() const { return !names_.empty() && position_ == points_; }
  /// Goes back to the first point, whose fields are what `first` gives.
  void start(const Target& target, const std::function<Fields()>& first);
  /// The result at the next point. There is none for the rest of a block in which one was refused.
  [[nodiscard]] std::optional<Result> next();

private:
  void beginBlock(std::size_t first, const BoundEstimator& bound);

  VertexType vertex_;
  Axes varying_; ///< The last varies fastest.
  std::vector<std::string> names_;
  std::size_t points_ = 1; ///< On one target.
  std::size_t position_ = 0;
  std::vector<std::vector<std::uint64_t>> values_;
  std::vector<BoundEstimator::Column> columns_;
  std::optional<BoundEstimator> bound_;
  std::optional<detail::ColumnCall> call_;
};

} // namespace vcost::commands
