// Operators that shrink axes.

#include "frontends/onnx/shapes/folding.hpp"
#include "frontends/onnx/shapes/layouts.hpp"
#include "frontends/onnx/shapes/rules.hpp"

#include <algorithm>

namespace vcost::model::shapes {
namespace {

/// Sets the result's shape, and returns it as it is with the reduced axes kept.
Dims reduceAxes(const Operands& op, const Dims& axes) {
  Dims kept = op.shape(0);
  Dims dropped = kept;
  for (const std::size_t axis : axesIn(axes, kept.size())) {
    kept[axis] = 1;
    dropped[axis] = -1;
  }
  std::erase(dropped, -1);
  op.setShape(op.node().integer("keepdims", 1) != 0 ? kept : dropped);
  return kept;
}

/// Adds `value` to the running `total` of a reduction, or returns false if that cannot be folded.
template <typename Number> bool reduceInto(std::string_view name, Number& total, Number value) {
  if (name == "ReduceMin" || name == "ReduceMax") {
    total = name == "ReduceMin" ? std::min(total, value) : std::max(total, value);
    return true;
  }
  if constexpr (std::integral<Number>) {
    return name == "ReduceSum" ? !__builtin_add_overflow(total, value, &total)
                               : !__builtin_mul_overflow(total, value, &total);
  } else {
    total = name == "ReduceSum" ? total + value : total * value;
    return true;
  }
}

template <typename Number>
std::vector<Number> reduceValues(const Operands& op, const std::vector<Number>& values,
                                 const Dims& kept) {
  std::vector<Number> totals;
  auto next = values.begin();
  const bool isExact = allPositions(op.shape(0), [&](const Dims& at) {
    const std::size_t offset = offsetOf(at, kept);
    if (offset == totals.size()) {
      totals.push_back(*next);
    } else if (!reduceInto(op.node().op, totals.at(offset), *next)) {
      return false;
    }
    ++next;
    return true;
  });
  if (!isExact) {
    throw Undetermined{"a reduction of constants overflows"};
  }
  return totals;
}

} // namespace

void reduce(const Operands& op) { reduceAxes(op, reducedAxes(op)); }

void reduceAndFold(const Operands& op) {
  const Dims kept = reduceAxes(op, reducedAxes(op));
  if (product(op.shape(0)) == 0) {
    return;
  }
  if (const Dims* integers = integersOf(op.input(0))) {
    storeIntegers(op.result(), reduceValues(op, *integers, kept));
  } else if (const auto* reals = realsOf(op.input(0))) {
    storeReals(op.result(), reduceValues(op, *reals, kept));
  }
}

void argExtreme(const Operands& op) {
  op.setType(Int64);
  reduceAxes(op, {op.node().integer("axis", 0)});
}

void topK(const Operands& op) {
  op.setType(Int64, 1);
  Dims shape = op.shape(0);
  const std::size_t axis = dimensionOf(op.node().integer("axis", -1), shape.size());
  const std::int64_t count = op.has(1) ? op.scalar(1) : op.positive("k");
  requireAgreement(count <= shape[axis], "k and the shape", {count}, shape);
  shape[axis] = count;
  op.setShape(shape);
  op.setShape(shape, 1);
}

void globalPool(const Operands& op) {
  const Dims from = channelsFirst(op, op.shape(0, 2));
  op.setShape(asStored(op, joined(between(from, 0, 2), Dims(from.size() - 2, 1))));
}

/// The second output is the logarithm of each probability.
void loss(const Operands& op) {
  const Dims scores = op.shape(0, 2);
  const Dims labels = op.shape(1, 1);
  requireAgreement(labels == joined({scores[0]}, between(scores, 2, scores.size())),
                   "the scores and the labels", scores, labels);
  op.setShape(op.node().text("reduction", "mean") == "none" ? labels : Dims());
  op.setShape(scores, 1);
}

void determinant(const Operands& op) {
  const Dims from = op.shape(0, 2);
  op.setShape(between(from, 0, from.size() - 2));
}

} // namespace vcost::model::shapes
