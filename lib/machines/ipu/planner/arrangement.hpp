#pragma once

#include "machines/ipu/planner/convolution.hpp"

#include <vector>

namespace vcost::planner {

/// A pass after its dimensions are expanded and flattened, and its operands perhaps swapped. The
/// input of `shape` streams through the vertex, and its weights stay put.
struct Arrangement {
  Shape shape;
  std::vector<std::uint64_t> expandedDims{};
  bool swapped = false;
  /// What expanding the input writes, and what spreading the output among its zeros does.
  Count expandedElements{};
  Count scatteredElements{};
};

/// Every arrangement of `shape`, those with the fewest dimensions first.
[[nodiscard]] std::vector<Arrangement> arrangementsOf(const Shape& shape);

} // namespace vcost::planner
