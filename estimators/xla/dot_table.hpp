#pragma once

#include "xla/dot_grid.hpp"
#include "xla/tables.hpp"

#include <map>
#include <optional>
#include <shared_mutex>
#include <span>
#include <string>
#include <string_view>
#include <tuple>

namespace vcost::xla {

/// The matmul rows of one device and one set of types. Threads may share it.
class DotSeries {
public:
  explicit DotSeries(const DotTypes& types) : types_(types) {}

  /// Replaces any row of the same shape. The row must outlive this.
  void add(const DotRow& row);

  [[nodiscard]] const DotTypes& types() const { return types_; }
  [[nodiscard]] std::size_t size() const { return rows_.size(); }
  [[nodiscard]] std::optional<double> measuredSeconds(const DotShape& shape, double clockHz) const;
  /// The rows as a grid, which is fitted on first use. For other types than the rows' own, their
  /// times beyond the launch are first scaled by the target's peak rates and the types' widths.
  [[nodiscard]] const DotGrid& grid(const Target& target, const DotTypes& wanted) const;

private:
  /// All that a fit takes from the target: the peaks for the rows' types and for the wanted ones,
  /// and the clock.
  using FitKey = std::tuple<Roofline, Roofline, double>;

  [[nodiscard]] DotGrid fit(const FitKey& key) const;

  DotTypes types_;
  std::map<DotShape, const DotRow*> rows_;
  mutable std::shared_mutex gridsMutex_;
  mutable std::map<FitKey, DotGrid> grids_;
};

/// Matmul rows by device and types.
class DotTable {
public:
  struct Match {
    std::string_view device;
    const DotSeries* series = nullptr; ///< Null if there are no rows for the target.
    bool isOtherCard = false;
  };

  DotTable() = default;
  /// The rows must outlive this.
  explicit DotTable(std::span<const DotRow> rows);

  /// The target's rows whose types are nearest to `types`.
  [[nodiscard]] Match nearest(const Target& target, const DotTypes& types) const;
  [[nodiscard]] std::vector<std::string> devices() const;

private:
  std::map<std::string, std::map<DotTypes, DotSeries>, std::less<>> devices_;
};

} // namespace vcost::xla
