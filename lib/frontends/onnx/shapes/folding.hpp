#pragma once

// The elements of small constants, from which exported models compute their shapes.

#include "frontends/onnx/shapes/operands.hpp"

#include <functional>
#include <optional>

namespace vcost::model::shapes {

/// Whether it holds integers that may be negative.
[[nodiscard]] bool isSigned(const Tensor& tensor);

/// Whether a tensor is small enough to fold. A vector of integers may be longer than the rest,
/// since language models choose a branch by the last position of a sequence.
[[nodiscard]] bool foldable(const Tensor& tensor);

[[nodiscard]] inline bool hasElements(const Tensor& tensor) {
  return tensor.integers || tensor.reals;
}
/// All the elements of a foldable tensor, or null.
[[nodiscard]] const Dims* integersOf(const Tensor& tensor);
[[nodiscard]] const std::vector<double>* realsOf(const Tensor& tensor);
/// The same, of whichever kind they are.
[[nodiscard]] std::optional<std::vector<double>> numbersOf(const Tensor& tensor);
/// The one element of an input, of either kind.
[[nodiscard]] double realScalar(const Inputs& op, std::size_t input);

/// Gives a tensor its elements, converted to its type, unless that cannot hold them.
void storeIntegers(Tensor& tensor, const Dims& values);
void storeReals(Tensor& tensor, std::vector<double> values);

/// Visits the positions of a shape in row-major order, and stops with false if `visit` gives false.
[[nodiscard]] bool allPositions(const Dims& shape, const std::function<bool(const Dims&)>& visit);
/// Where a position lies among the elements of `shape`, which is broadcast or tiled to reach it.
[[nodiscard]] std::size_t offsetOf(const Dims& position, const Dims& shape);

/// Where an element of an output comes from.
struct Source {
  std::size_t input;
  std::size_t offset;
};

/// Sets the shape of an output that only moves elements, and folds it if they are known.
void rearrange(const Operands& op, const Dims& shape,
               const std::function<Source(const Dims&)>& sourceOf, std::size_t output = 0);
/// The same for one that holds the first input's elements in their order.
void reinterpret(const Operands& op, const Dims& shape);

} // namespace vcost::model::shapes
