#include "frontends/onnx/work_tensors.hpp"

#include "work/operations.hpp"
#include "work/site/elements.hpp"

#include <algorithm>

namespace vcost::model {
namespace {

/// Whether the result takes none of its elements from the inputs.
bool readsOnlyShapes(const Node& node) {
  return node.op == "Shape" || node.op == "Size" || node.op == "ConstantOfShape";
}

} // namespace

WorkTensor workTensorOf(const Tensor& tensor, std::optional<Element> floats) {
  const Element own = storedElement(tensor);
  const bool isReplaced = isFloating(own) && bitsOf(own) >= 16;
  return {isReplaced ? floats.value_or(own) : own, tensor.shape, tensor.constant};
}

/// Exporters cut a triangle out of a matrix, or compare a column of positions with a row of them.
bool TensorOrigins::makesTriangle(const Node& node, const WorkStep& step) const {
  if (node.op == "Trilu") {
    return true;
  }
  if ((!node.op.starts_with("Less") && !node.op.starts_with("Greater")) || step.writes.empty()) {
    return false;
  }
  return std::ranges::all_of(step.reads, [&](DataId id) {
    const WorkTensor& operand = (*graph_)[id];
    return operand.constant && operand.elements() < (*graph_)[step.writes.front()].elements();
  });
}

void TensorOrigins::follow(const Node& node, const WorkStep& step) {
  if (readsOnlyShapes(node)) {
    return;
  }
  const auto index = [](DataId id) { return static_cast<std::size_t>(id); };
  const bool isMultiplied =
      macsOf(step.operations) != 0 ||
      std::ranges::any_of(step.reads, [&](DataId id) { return isMultiplied_.at(index(id)); });
  const bool isCausal =
      !isMultiplied &&
      (makesTriangle(node, step) ||
       std::ranges::any_of(step.reads, [&](DataId id) { return (*graph_)[id].isCausal; }));
  for (const DataId id : step.writes) {
    WorkTensor& result = (*graph_)[id];
    isMultiplied_.at(index(id)) = isMultiplied;
    result.isCausal = isCausal;
    if (result.constant) {
      std::ranges::copy_if(step.reads, std::back_inserter(result.madeFrom),
                           [&](DataId source) { return (*graph_)[source].constant; });
    }
  }
}

} // namespace vcost::model
