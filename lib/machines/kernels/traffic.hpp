#pragma once

#include "machines/kernels/describe.hpp"

namespace vcost::model {

/// What the tensors of a step say of the bytes that its kernels move.
struct StepTensors {
  const WorkGraph* graph;
  const WorkStep* step;
  /// Whether the operations at hand are all of the step, so that its tensors are theirs.
  bool isWhole = true;

  [[nodiscard]] StepTensors part() const { return {graph, step, false}; }

  [[nodiscard]] Element storedType(DataId id) const { return (*graph)[graph->rootOf(id)].element; }
  /// The widest type among its largest activations.
  [[nodiscard]] Element bulkType() const;

  /// No tensor counts for more than `most`, since a gather or an append touches only a part.
  [[nodiscard]] Count traffic(Count most) const;
  [[nodiscard]] ProductTraffic trafficOf(const work::Product& product, Element element,
                                         bool hasEpilogue) const;
};

} // namespace vcost::model
