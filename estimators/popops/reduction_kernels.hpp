#pragma once

// The kernels behind popops::Reduce, one for each way in which the partials may lie in memory.

#include "popops/reduction.hpp"
#include "vcost/vertex.hpp"

namespace vcost::popops {

/// Reduces lists of regions, as the vertex's fields `out`, `numPartials` and `partials` give them.
[[nodiscard]] Estimate reduceRegions(const Vertex& v, const IpuTarget& ipu, Reduction reduction);

/// Reduces one vector to a scalar.
[[nodiscard]] Estimate reduceToScalar(const IpuTarget& ipu, Reduction reduction, Count partials);

/// Columns of a matrix whose rows come in equally spaced groups.
struct StridedPartials {
  Count columns;
  Count rowsPerGroup;
  Count groups;
};

/// Reduces each column. Only the vertex without an outer stride has a log-add in assembly.
[[nodiscard]] Estimate reduceColumns(const IpuTarget& ipu, Reduction reduction,
                                     StridedPartials partials, bool hasOuterStride);

} // namespace vcost::popops
