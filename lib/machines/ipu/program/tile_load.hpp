#pragma once

#include "vcost/estimate.hpp"

#include <cstdint>
#include <functional>
#include <map>

namespace vcost::graph {

/// The tile cycles from the start of a vertex to its end.
[[nodiscard]] inline Count durationOf(const Result& vertex, Count workers) {
  return vertex.runsOn == RunsOn::Worker ? workers * vertex.cycles : vertex.cycles;
}

/// The tile cycles of equal vertices that have a tile to themselves.
[[nodiscard]] inline Count durationOf(const Result& vertex, Count copies, Count workers) {
  return durationOf(vertex, workers) *
         (vertex.needsOneWorker() ? ceilDiv(copies, workers) : copies);
}

/// The vertices that one tile has in one compute set.
class TileLoad {
public:
  void add(const Result& vertex, Count copies, Count workers);
  void remove(const Result& vertex, Count copies, Count workers);

  /// The vertices that occupy the whole tile run in turn. Then each of the others, the longest
  /// first, goes to the worker that is free soonest.
  [[nodiscard]] Count cycles(Count workers) const;

private:
  Count tileVertexCycles_;
  std::map<Count, Count, std::greater<>> workerCopiesByLength_;
};

} // namespace vcost::graph
