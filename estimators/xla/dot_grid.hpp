#pragma once

#include "xla/dot_roofline.hpp"

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

namespace vcost::xla {

/// The time of a matmul of any shape, from samples of one device and one set of types.
///
/// The samples' extents, and 1, span a full grid, whose empty nodes a regression fills. Between
/// nodes, time is linear in each extent. That is exact for a sum of launch, flops and bytes, and
/// lets time fall only where the nodes do. Past the grid, time grows as the fitted roofline does.
class DotGrid {
public:
  /// There must be at least one sample.
  DotGrid(std::span<const DotSample> samples, const Roofline& peak);

  /// Each extent must be at least 1.
  [[nodiscard]] double seconds(const DotShape& shape) const;
  /// The fitted one, which prices what lies past the grid.
  [[nodiscard]] const Roofline& roofline() const { return roofline_; }

private:
  static constexpr std::size_t kAxes = std::tuple_size_v<DotShape>;
  using Nodes = std::vector<double>;
  using Mask = std::vector<bool>;

  void chooseAxes(std::span<const DotSample> samples);
  [[nodiscard]] std::size_t nodeCount() const;
  [[nodiscard]] DotShape shapeAt(std::size_t node) const;
  [[nodiscard]] std::optional<std::size_t> nodeOf(const DotShape& shape) const;
  /// Makes each node that is not fixed no less than its smaller neighbours.
  [[nodiscard]] Nodes raisedFromBelow(Nodes values, const Mask& isFixed) const;
  /// Makes each node that is not fixed no more than its larger neighbours.
  [[nodiscard]] Nodes loweredFromAbove(Nodes values, const Mask& isFixed) const;
  void makeRising(const Mask& isMeasured);

  std::array<std::vector<double>, kAxes> axes_;
  std::array<std::size_t, kAxes> strides_{};
  Nodes seconds_;
  Roofline roofline_;
};

} // namespace vcost::xla
