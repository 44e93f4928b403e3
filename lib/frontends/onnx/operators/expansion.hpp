#pragma once

// What decompositions and lowerings of ONNX's operators are written in.

#include "frontends/onnx/shapes/layouts.hpp"
#include "work/attributes.hpp"
#include "work/steps.hpp"

namespace vcost::model::operators {

/// A node, and the builder of what replaces it. Its results get the node's shapes and types.
class Expansion : public shapes::Inputs {
public:
  Expansion(const Site& at, Builder& builder)
      : Inputs(*at.node, at.network->tensors), site(at), b(builder) {}

  [[nodiscard]] TensorId id(std::size_t input = 0) const { return node().input(input); }
  [[nodiscard]] std::optional<TensorId> idIfAny(std::size_t input) const {
    return has(input) ? node().inputs[input] : std::nullopt;
  }
  [[nodiscard]] const Shape& resultShape() const { return site.output().extents(); }

  /// `function` of `x` and a number.
  [[nodiscard]] TensorId map(std::string_view function, TensorId x, double number) const;
  /// `function` of `x` and an input; `x` if that is left out. An input that does not broadcast as
  /// in NumPy is tiled over the flattened `x`, which costs the same.
  [[nodiscard]] TensorId with(std::string_view function, TensorId x, std::size_t index) const;
  /// The same, for an input with an element for each channel of [batch, channels, ...].
  [[nodiscard]] TensorId withChannels(std::string_view function, TensorId x,
                                      std::size_t index) const;

  /// These return `x` itself if it would not change.
  [[nodiscard]] TensorId reshaped(TensorId x, const Shape& shape) const;
  [[nodiscard]] TensorId transposed(TensorId x, const Axes& order) const;
  /// A transposition and a slice as views, which the consumer reads through strides.
  [[nodiscard]] TensorId viewedIn(TensorId x, const Axes& order) const;
  [[nodiscard]] TensorId viewOfPart(TensorId x, std::size_t axis, Count start, Count length) const;
  /// An image as [batch, channels, ...], even if the node has its channels last; and the way back.
  [[nodiscard]] TensorId channelsFirst(TensorId x) const;
  [[nodiscard]] TensorId asStored(TensorId x) const;

  /// A result that costs only its writing.
  [[nodiscard]] TensorId written() const;

  const Site& site;
  Builder& b;
};

[[nodiscard]] shapes::Inputs inputsAt(const Site& site);

/// The elements in the dimensions from `first` on.
[[nodiscard]] Count volumeFrom(const Shape& shape, std::size_t first);
/// The attribute "axis" of the first input, counted from the front.
[[nodiscard]] std::size_t axisAt(const Site& site, std::int64_t fallback);
/// Whether NumPy repeats `operand` to the shape `whole`.
[[nodiscard]] bool broadcastsTo(const Shape& operand, const Shape& whole);

/// An element-wise pass over the first output. A second operand needs no fetching.
[[nodiscard]] work::Map mapOverOutput(const Site& site, work::Op op, Count operand = 1);
/// The reduction of the first input to so many results.
[[nodiscard]] work::Reduce reduceTo(const Site& site, work::Reduce::Kind kind, Count results);

} // namespace vcost::model::operators
