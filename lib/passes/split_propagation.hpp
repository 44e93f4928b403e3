#pragma once

// A split starts where the graph asks for one or, in tensor parallelism, at attention's heads and a
// product's weights. It follows the rules forwards, and back into weights, states and inputs.

#include "passes/splits.hpp"

namespace vcost::model::passes {

struct ShardingPlan {
  /// By tensor, and by the position of an operation. A dead operation has no placement.
  Splits splits;
  std::vector<std::optional<Placement>> placements;

  /// The split in which all its consumers take a tensor, if there is one.
  [[nodiscard]] std::optional<Split> demandOn(const Rewriter& graph, TensorId id) const;
};

/// Decides how each tensor is split along an axis of the mesh, and edits nothing.
[[nodiscard]] ShardingPlan propagateSplits(const Rewriter& graph, const std::string& axis,
                                           bool isTensorParallel);

[[nodiscard]] inline bool asksForSplit(const Operation& operation, const std::string& axis) {
  return (operation.is("shard") || operation.is("unshard")) && operation.text("axis", "") == axis;
}

[[nodiscard]] inline bool splitsExperts(const Operation& operation,
                                        const std::optional<Placement>& placement) {
  return operation.is("expert_matmul") && placement && placement->inputs[1] &&
         placement->inputs[1].value_or(Split()).dimension == 0;
}

} // namespace vcost::model::passes
