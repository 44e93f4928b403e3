#pragma once

#include "vcost/work/graph.hpp"

namespace vcost::testing {

/// Four devices divide all its sizes.
struct RandomGraph {
  model::Graph graph;
  /// Counted as it was built.
  std::uint64_t macs = 0;
  std::uint64_t weightBytes = 0;
};

/// It is made of what the passes look for, and any operation may read from inside those.
[[nodiscard]] RandomGraph randomGraph(unsigned seed);

} // namespace vcost::testing
