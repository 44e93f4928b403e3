#include "frontends/onnx/import/branches.hpp"

#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::model {

IfBranches branchesOf(const Node& node, const StoredAttributes& attributes,
                      const std::vector<Tensor>& tensors) {
  const auto branch = [&](std::string_view name) -> const onnx::GraphProto& {
    const auto found = attributes.find(name);
    if (found == attributes.end() || !found->second->has_g()) {
      throw Error(ErrorCode::BadInput, fmt::format("it needs the graph '{}'", name), name);
    }
    return found->second->g();
  };
  IfBranches branches{branch("then_branch"), branch("else_branch"), std::nullopt};
  const std::optional<TensorId> input = node.inputs.size() == 1 ? node.inputs[0] : std::nullopt;
  if (!input) {
    throw Error(ErrorCode::BadInput, "it must have one input, the condition");
  }
  const Tensor& condition = tensors[*input];
  if (condition.shape && condition.elements() != 1) {
    throw Error(ErrorCode::BadInput, "the condition must have one element");
  }
  if (condition.integers && !condition.integers->empty()) {
    branches.condition = condition.integers->front() != 0;
  }
  return branches;
}

bool computeNothing(std::span<const Node> nodes, const std::vector<Tensor>& tensors) {
  const auto isConstant = [&](const std::optional<TensorId>& output) {
    return !output || tensors[*output].constant;
  };
  return std::ranges::all_of(nodes, [&](const Node& node) {
    return node.op == "Identity" || std::ranges::all_of(node.outputs, isConstant);
  });
}

} // namespace vcost::model
