#pragma once

// The parts of an If.

#include "frontends/onnx/import/tensors.hpp"

#include <optional>
#include <span>
#include <vector>

namespace vcost::model {

struct IfBranches {
  const onnx::GraphProto& ifTrue;
  const onnx::GraphProto& ifFalse;
  /// Nothing if it depends on data.
  std::optional<bool> condition;
};

/// Throws BadInput if the node is malformed.
[[nodiscard]] IfBranches branchesOf(const Node& node, const StoredAttributes& attributes,
                                    const std::vector<Tensor>& tensors);

/// Whether the nodes only pass values on or make constants.
[[nodiscard]] bool computeNothing(std::span<const Node> nodes, const std::vector<Tensor>& tensors);

} // namespace vcost::model
