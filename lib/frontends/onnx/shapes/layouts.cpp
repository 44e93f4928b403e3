#include "frontends/onnx/shapes/layouts.hpp"

#include <algorithm>

namespace vcost::model::shapes {
namespace {

bool hasChannelsLast(const Node& node) {
  const bool byDefault =
      node.op.starts_with("com.microsoft.Nhwc") || node.op.ends_with("GroupNorm");
  return node.integer("channels_last", byDefault ? 1 : 0) != 0;
}

} // namespace

Dims transposed(Dims factor, bool inBatch, bool inMatrix) {
  if (inBatch && factor.size() > 2) {
    std::rotate(factor.begin(), factor.begin() + 1, factor.end() - 1);
  }
  if (inMatrix && factor.size() > 1) {
    std::swap(factor[factor.size() - 2], factor.back());
  }
  return factor;
}

Dims channelsFirst(const Inputs& op, Dims stored) {
  if (stored.size() > 2 && hasChannelsLast(op.node())) {
    std::rotate(stored.begin() + 1, stored.end() - 1, stored.end());
  }
  return stored;
}

Dims asStored(const Inputs& op, Dims shape) {
  if (shape.size() > 2 && hasChannelsLast(op.node())) {
    std::rotate(shape.begin() + 1, shape.begin() + 2, shape.end());
  }
  return shape;
}

std::size_t secondOperandOf(const Node& node) {
  // The first operand's scale and zero point come between them.
  if (node.op.ends_with("QLinearConv") || node.op == "QLinearMatMul" ||
      node.op == "com.microsoft.QGemm") {
    return 3;
  }
  return 1;
}

Dims weightsOf(const Inputs& op) {
  const Dims stored = op.shape(secondOperandOf(op.node()), 3);
  return op.node().op == "com.microsoft.NhwcConv" ? channelsFirst(op, stored) : stored;
}

Dims leftFactorOf(const Inputs& op) {
  return transposed(op.shape(0, 1), op.flag("transBatchA"), op.flag("transA"));
}

Dims rightFactorOf(const Inputs& op) {
  // The shape of packed weights says nothing of the matrix that they hold.
  if (op.node().op == "com.microsoft.MatMulNBits" || op.node().op == "com.microsoft.MatMulBnb4") {
    return transposed({op.positive("K"), op.positive("N")}, false,
                      op.node().integer("transB", 1) == 0);
  }
  return transposed(op.shape(secondOperandOf(op.node()), 1), op.flag("transBatchB"),
                    op.flag("transB"));
}

Dims permutationOf(const Inputs& op) {
  Dims permutation = op.node().integers("perm");
  if (permutation.empty()) {
    permutation = firstAxes(op.shape(0).size());
    std::ranges::reverse(permutation);
  }
  return permutation;
}

Dims reducedAxes(const Inputs& op) {
  // The second input of a quantised reduction is its scale.
  const Dims axes =
      op.node().op.starts_with("Reduce") ? op.list("axes", 1) : op.node().integers("axes");
  return axes.empty() && !op.flag("noop_with_empty_axes") ? firstAxes(op.shape(0).size()) : axes;
}

Transform transformOf(const Inputs& op) {
  const Dims from = op.shape(0, 2);
  const std::int64_t usual = op.node().opset < 20 ? op.node().integer("axis", 1) : -2;
  const std::size_t axis = dimensionOf(op.has(2) ? op.scalar(2) : usual, from.size());
  if (op.has(1)) {
    return {axis, op.scalar(1)};
  }
  return {axis, op.flag("onesided") && op.flag("inverse") ? times(2, from[axis] - 1) : from[axis]};
}

std::int64_t frameLengthOf(const Inputs& op) {
  if (op.has(3)) {
    return op.scalar(3);
  }
  return op.has(2) ? op.shape(2, 1).front() : op.shape(0, 2)[1];
}

} // namespace vcost::model::shapes
