#include "frontends/onnx/operators/expansion.hpp"

#include <algorithm>

namespace vcost::model::operators {

TensorId Expansion::map(std::string_view function, TensorId x, double number) const {
  return b.map(function, {x, b.constant(number, b[x].element)});
}

TensorId Expansion::with(std::string_view function, TensorId x, std::size_t index) const {
  if (!has(index)) {
    return x;
  }
  const Shape& shape = b.shapeOf(x);
  if (broadcastsTo(input(index).extents(), shape)) {
    return b.map(function, {x, id(index)});
  }
  const std::uint64_t each = max(1, input(index).elements()).value();
  requireShapes(b[x].elements() % each == 0, "the shapes to combine", shape,
                input(index).extents());
  const TensorId rows = b.reshape(x, {(b[x].elements() / each).value(), each});
  return b.reshape(b.map(function, {rows, b.reshape(id(index), {each})}), shape);
}

TensorId Expansion::withChannels(std::string_view function, TensorId x, std::size_t index) const {
  const Shape& shape = b.shapeOf(x);
  if (!has(index) || shape.size() < 2 || input(index).elements() != shape[1]) {
    return with(function, x, index);
  }
  Shape channels(shape.size() - 1, 1);
  channels.front() = shape[1];
  return b.map(function, {x, reshaped(id(index), channels)});
}

TensorId Expansion::reshaped(TensorId x, const Shape& shape) const {
  return b.shapeOf(x) == shape ? x : b.reshape(x, shape);
}

TensorId Expansion::transposed(TensorId x, const Axes& order) const {
  return std::ranges::is_sorted(order) ? x : b.transpose(x, order);
}

TensorId Expansion::viewedIn(TensorId x, const Axes& order) const {
  return std::ranges::is_sorted(order) ? x
                                       : b.apply("transpose", {x}, {{"order", order}, {"view", 1}});
}

TensorId Expansion::viewOfPart(TensorId x, std::size_t axis, Count start, Count length) const {
  Shape shape = b.shapeOf(x);
  Shape starts(shape.size());
  starts.at(axis) = start.value();
  if (std::exchange(shape.at(axis), length.value()) == length) {
    return x;
  }
  return b.apply("slice", {x}, {{"shape", listOf(shape)}, {"starts", listOf(starts)}, {"view", 1}});
}

TensorId Expansion::channelsFirst(TensorId x) const {
  return viewedIn(x, shapes::channelsFirst(*this, shapes::firstAxes(b.shapeOf(x).size())));
}

TensorId Expansion::asStored(TensorId x) const {
  return viewedIn(x, shapes::asStored(*this, shapes::firstAxes(b.shapeOf(x).size())));
}

TensorId Expansion::written() const {
  return b.apply("derived", node().inputs, {{"shape", listOf(resultShape())}});
}

shapes::Inputs inputsAt(const Site& site) { return {*site.node, site.network->tensors}; }

Count volumeFrom(const Shape& shape, std::size_t first) {
  return volumeOf(std::span(shape).subspan(std::min(first, shape.size())));
}

std::size_t axisAt(const Site& site, std::int64_t fallback) {
  return dimensionOf(site.node->integer("axis", fallback), site.input().extents().size());
}

bool broadcastsTo(const Shape& operand, const Shape& whole) {
  return operand.size() <= whole.size() &&
         std::equal(
             operand.rbegin(), operand.rend(), whole.rbegin(),
             [](std::uint64_t own, std::uint64_t wanted) { return own == 1 || own == wanted; });
}

work::Map mapOverOutput(const Site& site, work::Op op, Count operand) {
  return {op, site.output().element, site.output().elements(), operand};
}

work::Reduce reduceTo(const Site& site, work::Reduce::Kind kind, Count results) {
  return {kind, site.input().element, results, site.input().elements() / results};
}

} // namespace vcost::model::operators
