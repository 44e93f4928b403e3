#pragma once

// The work of a pooling vertex, which a query gives either as the vertex stores it or in plain
// terms.

#include "vcost/target.hpp"
#include "vcost/type.hpp"
#include "vcost/vertex.hpp"

namespace vcost::popnn {

/// One worker's part of the output. It lies in rows, and for each place in the window a row has a
/// sweep: one pass along it that takes in one input for each position.
struct PoolingShare {
  Count rows;
  Count sweeps;
  Count steps; ///< Over all sweeps, the positions after the first.
};

/// The output is laid out as [group][position][channel]. Valid as long as the vertex is.
class PoolingWork {
public:
  /// The fields that the constructor reads, in both forms.
  [[nodiscard]] static FieldSpecs fields();

  /// Throws BadField if the fields disagree with each other or with the target.
  PoolingWork(const Vertex& v, const IpuTarget& ipu, Type type);

  [[nodiscard]] Count groups() const { return groups_; }
  [[nodiscard]] Count vectorsPerGroup() const { return vectorsPerGroup_; }
  [[nodiscard]] Count positions() const { return positions_; }
  /// Over all groups, each padded to whole vectors.
  [[nodiscard]] Count channels() const { return groups_ * vectorsPerGroup_ * vectorWidth_; }

  [[nodiscard]] PoolingShare shareOf(Count worker) const;

  /// The work as the vertex stores it. Offsets cost nothing, and are all 0.
  [[nodiscard]] Fields stored() const;

private:
  [[nodiscard]] Count evenStart(Count worker) const { return positions_ * worker / workers_; }
  [[nodiscard]] PoolingShare storedShare(Count worker) const;
  [[nodiscard]] PoolingShare evenShare(Count worker) const;

  Count workers_;
  Count vectorWidth_;
  Count groups_;
  Count vectorsPerGroup_;
  Count positions_;

  // The stored form.
  List rowEnds_;
  Rows workList_;

  // The plain form.
  Count rowLength_;
  Count windowSize_;
};

} // namespace vcost::popnn
