#include "frontends/onnx/shapes/operands.hpp"

#include "core/text.hpp"
#include "frontends/onnx/shapes/infer.hpp"
#include "frontends/onnx/shapes/rules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace vcost::model::shapes {
namespace {

constexpr std::string_view kBeyond63Bits = "a size does not fit in 63 bits";

std::string bracketed(const Dims& dims) {
  std::vector<std::string> extents;
  for (const std::int64_t extent : between(dims, 0, std::min(dims.size(), kMostDimensions))) {
    extents.push_back(std::to_string(extent));
  }
  return fmt::format("[{}]", join(extents, ", "));
}

void requireTensorShape(const Dims& dims) {
  if (dims.size() > kMostDimensions) {
    rejectNode(fmt::format("a tensor has {} dimensions, and the limit is {}", dims.size(),
                           kMostDimensions));
  }
  // Zeros are skipped, so that the product of any few extents is known to fit.
  std::int64_t elements = 1;
  for (const std::int64_t extent : dims) {
    if (extent < 0) {
      rejectNode(fmt::format("the shape {} has a negative extent", bracketed(dims)));
    }
    elements = times(elements, std::max<std::int64_t>(extent, 1));
  }
}

} // namespace

void requireAgreement(bool ok, std::string_view what, const Dims& a, const Dims& b) {
  if (!ok) {
    rejectNode(fmt::format("{} do not agree: {} and {}", what, bracketed(a), bracketed(b)));
  }
}

std::int64_t plus(std::int64_t a, std::int64_t b) {
  requireOfNode(!__builtin_add_overflow(a, b, &a), kBeyond63Bits);
  return a;
}

std::int64_t minus(std::int64_t a, std::int64_t b) {
  requireOfNode(!__builtin_sub_overflow(a, b, &a), kBeyond63Bits);
  return a;
}

std::int64_t times(std::int64_t a, std::int64_t b) {
  requireOfNode(!__builtin_mul_overflow(a, b, &a), kBeyond63Bits);
  return a;
}

std::int64_t product(std::span<const std::int64_t> extents) {
  return std::accumulate(extents.begin(), extents.end(), std::int64_t{1}, times);
}

std::int64_t wholePart(double value) {
  requireOfNode(std::abs(value) < 0x1p63, kBeyond63Bits);
  return static_cast<std::int64_t>(value);
}

std::vector<std::size_t> axesIn(const Dims& axes, std::size_t rank) {
  std::vector<std::size_t> indices;
  std::vector<bool> seen(rank);
  for (const std::int64_t axis : axes) {
    const std::size_t index = indices.emplace_back(dimensionOf(axis, rank));
    if (seen[index]) {
      rejectNode(fmt::format("the axis {} is given twice", index));
    }
    seen[index] = true;
  }
  return indices;
}

std::vector<std::size_t> axesOrFirst(const Dims& axes, std::size_t count, std::size_t rank) {
  return axesIn(axes.empty() ? firstAxes(count) : axes, rank);
}

Dims firstAxes(std::size_t count) {
  Dims axes(count);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Dims between(const Dims& dims, std::size_t first, std::size_t last) {
  const auto part = std::span(dims).subspan(first, last - first);
  return {part.begin(), part.end()};
}

Dims joined(Dims front, const Dims& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

Dims withAxis(const Dims& dims, std::size_t axis, std::int64_t extent) {
  return joined(joined(between(dims, 0, axis), {extent}), between(dims, axis, dims.size()));
}

Dims broadcast(const Dims& a, const Dims& b) {
  Dims result = a.size() < b.size() ? b : a;
  const Dims& shorter = a.size() < b.size() ? a : b;
  std::size_t axis = result.size() - shorter.size();
  for (const std::int64_t extent : shorter) {
    std::int64_t& other = result[axis++];
    requireAgreement(extent == other || extent == 1 || other == 1, "the shapes to broadcast", a, b);
    other = other == 1 ? extent : other;
  }
  return result;
}

bool Inputs::has(std::size_t input) const {
  return input < node_->inputs.size() && node_->inputs[input];
}

bool Inputs::has(std::string_view attribute) const { return node_->attributes.contains(attribute); }

bool Inputs::flag(std::string_view attribute) const { return node_->integer(attribute, 0) != 0; }

std::int64_t Inputs::positive(std::string_view attribute) const {
  const std::int64_t value = node_->integer(attribute, 0);
  if (value < 1) {
    rejectNode(fmt::format("the attribute '{}' must be given, and be at least 1", attribute));
  }
  return value;
}

std::int64_t Inputs::positive(std::string_view attribute, std::int64_t fallback) const {
  return has(attribute) ? positive(attribute) : fallback;
}

const Tensor& Inputs::input(std::size_t index) const {
  const std::optional<TensorId> id = has(index) ? node_->inputs[index] : std::nullopt;
  if (!id) {
    rejectNode(fmt::format("input {} is missing", index + 1));
  }
  return tensors_->at(*id);
}

Dims Inputs::shape(std::size_t index, std::size_t leastRank) const {
  const Tensor& tensor = input(index);
  if (!tensor.shape) {
    throw Undetermined{tensor.whyUnknown};
  }
  Dims dims;
  for (const std::uint64_t extent : *tensor.shape) {
    requireOfNode(std::in_range<std::int64_t>(extent), kBeyond63Bits);
    dims.push_back(static_cast<std::int64_t>(extent));
  }
  requireTensorShape(dims);
  if (dims.size() < leastRank) {
    rejectNode(fmt::format("the input {} needs at least {} axes, but its shape is {}",
                           inQuotes(tensor.name), leastRank, bracketed(dims)));
  }
  return dims;
}

const Dims& Inputs::integers(std::size_t index) const {
  static const Dims kNone;
  const Tensor& tensor = input(index);
  if (tensor.integers) {
    return *tensor.integers;
  }
  if (product(shape(index)) == 0) {
    return kNone;
  }
  if (tensor.reals) {
    rejectNode(fmt::format("the input {} must hold integers", inQuotes(tensor.name)));
  }
  throw unknownElements(index);
}

std::int64_t Inputs::scalar(std::size_t index) const {
  const Dims& values = integers(index);
  if (values.size() != 1) {
    rejectNode(fmt::format("the input {} must hold one number", inQuotes(input(index).name)));
  }
  return values.front();
}

Dims Inputs::list(std::string_view attribute, std::size_t index) const {
  return has(index) ? integers(index) : node_->integers(attribute);
}

Undetermined Inputs::unknownElements(std::size_t index) const {
  return {whyNoElements(input(index))};
}

Tensor* Operands::find(std::size_t output) const {
  const std::optional<TensorId> id =
      output < node().outputs.size() ? node().outputs[output] : std::nullopt;
  return id ? &outputs_->at(*id) : nullptr;
}

Tensor& Operands::result() const {
  Tensor* tensor = find(0);
  if (tensor == nullptr) {
    rejectNode("the first output is missing");
  }
  return *tensor;
}

void Operands::setShape(const Dims& dims, std::size_t output) const {
  requireTensorShape(dims);
  if (Tensor* tensor = find(output)) {
    tensor->shape = Shape(dims.begin(), dims.end());
  }
}

void Operands::setType(std::int64_t onnxType, std::size_t output) const {
  if (Tensor* tensor = find(output)) {
    setElementType(*tensor, onnxType);
  }
}

void Operands::copyType(std::size_t from, std::size_t output) const {
  if (Tensor* tensor = find(output)) {
    copyElementType(input(from), *tensor);
  }
}

void keepShape(const Operands& op) { op.setShape(op.shape(0)); }

void sizedByData(const Operands& op) {
  throw Undetermined{fmt::format("the data decides the size of the result of {}",
                                 nodeLabel(op.node().name, op.node().op))};
}

} // namespace vcost::model::shapes
