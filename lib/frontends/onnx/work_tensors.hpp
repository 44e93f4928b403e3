#pragma once

// What the work graph knows of a network's tensors.

#include "work/graph.hpp"

#include <vector>

namespace vcost::model {

/// `floats`, if set, replaces the floating-point types that are not quantised.
[[nodiscard]] WorkTensor workTensorOf(const Tensor& tensor, std::optional<Element> floats);

/// Follows the nodes in order, and notes where each result comes from: the constants that it is
/// made from, and whether it is a causal mask.
class TensorOrigins {
public:
  explicit TensorOrigins(WorkGraph& graph) : graph_(&graph), isMultiplied_(graph.tensors.size()) {}

  void follow(const Node& node, const WorkStep& step);

private:
  [[nodiscard]] bool makesTriangle(const Node& node, const WorkStep& step) const;

  WorkGraph* graph_;
  /// For each tensor, whether it follows from a product. No mask does.
  std::vector<bool> isMultiplied_;
};

} // namespace vcost::model
