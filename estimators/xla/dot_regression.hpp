#pragma once

#include "xla/dot_roofline.hpp"

#include <span>
#include <vector>

namespace vcost::xla {

/// Predicts the time of any matmul from scattered samples: a fitted roofline, times a correction
/// that follows the samples nearby and fades with distance from them. The correction's logarithm
/// is the mean of a Gaussian process.
class DotRegression {
public:
  /// Of very many samples it uses an even spread, since its cost grows with their cube.
  DotRegression(std::span<const DotSample> samples, const Roofline& peak);

  [[nodiscard]] const Roofline& roofline() const { return roofline_; }
  [[nodiscard]] double seconds(const DotShape& shape) const;

  /// The features of a shape. Shapes with near features deviate from the roofline alike.
  using Place = std::array<double, 7>;

private:
  Roofline roofline_;
  std::vector<Place> places_;
  std::vector<double> weights_;
};

} // namespace vcost::xla
