// Operators that make a tensor from a shape or a few numbers.

#include "frontends/onnx/shapes/folding.hpp"
#include "frontends/onnx/shapes/rules.hpp"

#include <algorithm>
#include <cmath>

namespace vcost::model::shapes {
namespace {

template <typename Number> std::vector<Number> progression(Number start, Number step, Count count) {
  std::vector<Number> values;
  for (Number index = 0; values.size() < count; ++index) {
    values.push_back(start + (index * step));
  }
  return values;
}

} // namespace

void shapeOf(const Operands& op) {
  op.setType(Int64);
  const Dims shape = op.shape(0);
  const std::int64_t rank = std::ssize(shape);
  const auto bound = [&](std::string_view name, std::int64_t fallback) {
    const std::int64_t axis = std::clamp(op.node().integer(name, fallback), -rank, rank);
    return static_cast<std::size_t>(axis < 0 ? axis + rank : axis);
  };
  const std::size_t start = bound("start", 0);
  const Dims extents = between(shape, start, std::max(start, bound("end", rank)));
  op.setShape({std::ssize(extents)});
  storeIntegers(op.result(), extents);
}

void sizeOf(const Operands& op) {
  op.setType(Int64);
  op.setShape({});
  storeIntegers(op.result(), {product(op.shape(0))});
}

void constantOfShape(const Operands& op) {
  op.setType(op.node().integer("to", Float32));
  op.setShape(op.integers(0));
  if (!foldable(op.result())) {
    return;
  }
  const std::size_t count = op.result().elements().value();
  const auto value = op.node().attributes.find("value");
  if (op.has("value") && std::holds_alternative<double>(value->second)) {
    storeReals(op.result(), std::vector(count, std::get<double>(value->second)));
  } else {
    storeIntegers(op.result(), Dims(count, op.node().integer("value", 0)));
  }
}

void range(const Operands& op) {
  const double delta = realScalar(op, 2);
  requireOfNode(delta != 0, "the step of a range must not be 0");
  if (isFloating(op.input(0).element)) {
    const double start = realScalar(op, 0);
    const double exact = realScalar(op, 1) - start;
    // Runtimes subtract in single precision, in which 3 less 0.1 is over 29 steps of 0.1.
    const double span = bitsOf(op.input(0).element) <= 32 && std::abs(exact) < 0x1p127
                            ? static_cast<float>(exact)
                            : exact;
    op.setShape({wholePart(std::max(std::ceil(span / delta), 0.0))});
    if (foldable(op.result())) {
      storeReals(op.result(), progression(start, delta, op.result().elements()));
    }
    return;
  }
  const std::int64_t start = op.scalar(0);
  const std::int64_t step = op.scalar(2);
  const std::int64_t span = step > 0 ? minus(op.scalar(1), start) : minus(start, op.scalar(1));
  op.setShape({span > 0 ? ((span - 1) / (step > 0 ? step : minus(0, step))) + 1 : 0});
  if (foldable(op.result())) {
    storeIntegers(op.result(), progression(start, step, op.result().elements()));
  }
}

void oneHot(const Operands& op) {
  op.copyType(2);
  const Dims shape = op.shape(0);
  const std::size_t axis = dimensionOf(op.node().integer("axis", -1), shape.size() + 1);
  op.setShape(withAxis(shape, axis, wholePart(realScalar(op, 1))));
}

void generatedLike(const Operands& op) {
  if (op.has("dtype")) {
    op.setType(op.positive("dtype"));
  }
  op.setShape(op.shape(0));
}

void generated(const Operands& op) {
  op.setType(op.node().integer("dtype", Float32));
  op.setShape(op.node().integers("shape"));
}

void multinomial(const Operands& op) {
  op.setType(op.node().integer("dtype", Int32));
  op.setShape({op.shape(0, 2).front(), op.positive("sample_size", 1)});
}

void windowFunction(const Operands& op) {
  op.setType(op.node().integer("output_datatype", Float32));
  op.setShape({op.scalar(0)});
}

void melWeights(const Operands& op) {
  op.setType(op.node().integer("output_datatype", Float32));
  op.setShape({(op.scalar(1) / 2) + 1, op.scalar(0)});
}

/// An optional has an element if its input has a shape, and none if that is left out.
void isPresent(const Operands& op) {
  op.setType(Boolean);
  op.setShape({});
  if (!op.has(0) || op.input(0).shape) {
    storeIntegers(op.result(), {op.has(0) ? 1 : 0});
  }
}

} // namespace vcost::model::shapes
