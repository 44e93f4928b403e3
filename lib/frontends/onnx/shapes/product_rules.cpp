// Products of matrices.

#include "frontends/onnx/shapes/equation.hpp"
#include "frontends/onnx/shapes/layouts.hpp"
#include "frontends/onnx/shapes/rules.hpp"

namespace vcost::model::shapes {
namespace {

Dims productShape(const Operands& op) {
  const Dims a = leftFactorOf(op);
  const Dims b = rightFactorOf(op);
  const auto batchOf = [](const Dims& x) { return between(x, 0, x.size() < 2 ? 0 : x.size() - 2); };
  requireAgreement(a.back() == b[batchOf(b).size()], "the inner extents of the matrices", a, b);
  Dims shape = broadcast(batchOf(a), batchOf(b));
  if (a.size() > 1) {
    shape.push_back(a[a.size() - 2]);
  }
  if (b.size() > 1) {
    shape.push_back(b.back());
  }
  return shape;
}

} // namespace

void matMul(const Operands& op) { op.setShape(productShape(op)); }

void gemm(const Operands& op) {
  requireOfNode(op.shape(0).size() == 2 && op.shape(1).size() == 2,
                "each factor must have two axes");
  const Dims shape = productShape(op);
  op.setShape(shape);
  if (op.has(2)) {
    requireAgreement(broadcast(shape, op.shape(2)) == shape, "the product and the bias", shape,
                     op.shape(2));
  }
}

void gemmFloat8(const Operands& op) {
  op.setType(op.node().integer("dtype", Float32));
  gemm(op);
}

/// Without a zero point of its own, the result is not quantised.
void gemmQuantised(const Operands& op) {
  op.copyType(op.has(8) ? 8 : 1);
  matMul(op);
}

void einsum(const Operands& op) {
  const Equation equation = equationOf(op);
  Dims shape;
  shape.reserve(equation.result.size());
  for (const Subscript subscript : equation.result) {
    shape.push_back(equation.extents.at(subscript));
  }
  op.setShape(shape);
}

} // namespace vcost::model::shapes
