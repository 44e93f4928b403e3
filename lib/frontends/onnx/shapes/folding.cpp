#include "frontends/onnx/shapes/folding.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace vcost::model::shapes {
namespace {

constexpr std::uint64_t kMostFolded = 1024;
constexpr std::uint64_t kLongestFoldedVector = 1U << 17U;

template <typename Element>
const std::vector<Element>* ifComplete(const Tensor& tensor,
                                       const std::optional<std::vector<Element>>& values) {
  return values && foldable(tensor) && tensor.elements() == values->size() ? &*values : nullptr;
}

bool representable(const Tensor& tensor, std::int64_t value) {
  const unsigned bits = bitsOf(tensor.element);
  const std::int64_t spill = value >> std::min(isSigned(tensor) ? bits - 1 : bits, 63U);
  return spill == 0 || (isSigned(tensor) && spill == -1);
}

} // namespace

bool isSigned(const Tensor& tensor) {
  return !isFloating(tensor.element) && tensor.element != Element::Bool && !tensor.isUnsigned;
}

bool foldable(const Tensor& tensor) {
  if (!tensor.shape) {
    return false;
  }
  std::uint64_t elements = 1;
  std::uint64_t longest = 1;
  for (const std::uint64_t extent : *tensor.shape) {
    if (extent > kLongestFoldedVector || elements * extent > kLongestFoldedVector) {
      return false;
    }
    elements *= extent;
    longest = std::max(longest, extent);
  }
  return elements <= kMostFolded || (elements == longest && isSigned(tensor));
}

const Dims* integersOf(const Tensor& tensor) { return ifComplete(tensor, tensor.integers); }

const std::vector<double>* realsOf(const Tensor& tensor) {
  return ifComplete(tensor, tensor.reals);
}

std::optional<std::vector<double>> numbersOf(const Tensor& tensor) {
  if (const Dims* integers = integersOf(tensor)) {
    return std::vector<double>(integers->begin(), integers->end());
  }
  return realsOf(tensor) != nullptr ? tensor.reals : std::nullopt;
}

double realScalar(const Inputs& op, std::size_t input) {
  const auto values = numbersOf(op.input(input));
  if (!values) {
    throw op.unknownElements(input);
  }
  requireOfNode(values->size() == 1, "a scalar input must hold one number");
  return values->front();
}

void storeIntegers(Tensor& tensor, const Dims& values) {
  if (isFloating(tensor.element) || tensor.element == Element::Bool) {
    storeReals(tensor, {values.begin(), values.end()});
  } else if (foldable(tensor) && std::all_of(values.begin(), values.end(), [&](std::int64_t value) {
               return representable(tensor, value);
             })) {
    tensor.integers = values;
  }
}

void storeReals(Tensor& tensor, std::vector<double> values) {
  if (!foldable(tensor)) {
    return;
  }
  if (isFloating(tensor.element)) {
    for (double& value : values) {
      if (bitsOf(tensor.element) <= 32 && std::abs(value) <= std::numeric_limits<float>::max()) {
        value = static_cast<float>(value);
      }
    }
    tensor.reals = std::move(values);
    return;
  }
  Dims integers;
  for (const double value : values) {
    if (tensor.element == Element::Bool) {
      integers.push_back(value != 0 ? 1 : 0);
    } else if (std::abs(value) < 0x1p63 && representable(tensor, wholePart(value))) {
      integers.push_back(wholePart(value));
    } else {
      return;
    }
  }
  tensor.integers = std::move(integers);
}

bool allPositions(const Dims& shape, const std::function<bool(const Dims&)>& visit) {
  Dims position(shape.size());
  for (std::int64_t left = product(shape); left > 0; --left) {
    if (!visit(position)) {
      return false;
    }
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      if (++position[axis] < shape[axis]) {
        break;
      }
      position[axis] = 0;
    }
  }
  return true;
}

std::size_t offsetOf(const Dims& position, const Dims& shape) {
  std::size_t axis = position.size() - shape.size();
  std::int64_t offset = 0;
  for (const std::int64_t extent : shape) {
    offset = (offset * extent) + (position[axis++] % extent);
  }
  return static_cast<std::size_t>(offset);
}

void rearrange(const Operands& op, const Dims& shape,
               const std::function<Source(const Dims&)>& sourceOf, std::size_t output) {
  op.setShape(shape, output);
  Tensor* result = op.find(output);
  if (result == nullptr || !foldable(*result)) {
    return;
  }
  Dims integers;
  std::vector<double> reals;
  const bool known = allPositions(shape, [&](const Dims& position) {
    const Source source = sourceOf(position);
    const Tensor& from = op.input(source.input);
    if (const Dims* values = integersOf(from)) {
      integers.push_back(values->at(source.offset));
    } else if (const auto* others = realsOf(from)) {
      reals.push_back(others->at(source.offset));
    } else {
      return false;
    }
    return true;
  });
  if (known && reals.empty()) {
    storeIntegers(*result, integers);
  } else if (known && integers.empty()) {
    storeReals(*result, std::move(reals));
  }
}

void reinterpret(const Operands& op, const Dims& shape) {
  rearrange(op, shape, [&](const Dims& at) { return Source{0, offsetOf(at, shape)}; });
}

} // namespace vcost::model::shapes
