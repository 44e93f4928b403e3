#pragma once

#include "vcost/estimate.hpp"

#include <cstdint>
#include <functional>
#include <map>

namespace vcost::graph {

/// The vertices that one tile has in one compute set.
class TileLoad {
public:
  void add(const Result& vertex, Count copies);
  void remove(const Result& vertex, Count copies);

  /// Tile vertices run in turn. Then each worker vertex, the longest first, goes to the worker that
  /// is free soonest.
  [[nodiscard]] Count cycles(Count workers) const;

private:
  Count tileVertexCycles_;
  std::map<Count, Count, std::greater<>> workerCopiesByLength_;
};

} // namespace vcost::graph
