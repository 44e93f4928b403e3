#pragma once

#include "commands/grid/grid.hpp"
#include "core/column_call.hpp"
#include "vcost/registry.hpp"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace vcost::commands {

/// The points of a sweep's fields as columns, which the vertex goes through once for each target.
class SweepColumns {
public:
  /// Throws Limit if the grid has too many points.
  SweepColumns(const VertexType& vertex, const Grid& grid);

  /// Whether some fields vary, and each of those takes only whole numbers.
  [[nodiscard]] bool areUsable() const { return !names_.empty(); }
  /// The points on one target.
  [[nodiscard]] std::size_t size() const { return points_; }

  /// Goes back to the first point, which has the fields `first`.
  void start(const Target& target, const Fields& first);
  /// The result at the next point. From one that is refused until the next start, there is none.
  [[nodiscard]] std::optional<Result> next();

private:
  VertexType vertex_;
  std::size_t points_ = 1;
  std::vector<std::string> names_;
  std::vector<std::vector<std::uint64_t>> values_;
  std::vector<BoundEstimator::Column> columns_;
  std::optional<BoundEstimator> bound_;
  std::unique_ptr<detail::ColumnCall> call_;
};

} // namespace vcost::commands
