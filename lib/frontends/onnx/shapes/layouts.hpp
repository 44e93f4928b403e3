#pragma once

// How operators lay out their operands, which a node's rule and its work must agree on.

#include "frontends/onnx/shapes/operands.hpp"

namespace vcost::model::shapes {

/// The shape of an image as [batch, channels, ...], even if the node has its channels last.
[[nodiscard]] Dims channelsFirst(const Inputs& op, Dims stored);
/// The inverse of `channelsFirst`.
[[nodiscard]] Dims asStored(const Inputs& op, Dims shape);

/// Which input of a product is its second operand.
[[nodiscard]] std::size_t secondOperandOf(const Node& node);
/// The shape of a convolution's weights, with the axes of the kernel last.
[[nodiscard]] Dims weightsOf(const Inputs& op);
/// The extents or the axes of a factor, after the transpositions of its batch and of its matrix.
[[nodiscard]] Dims transposed(Dims factor, bool inBatch, bool inMatrix);
/// The shapes of the factors of a matrix product, after the transpositions that the node asks for.
[[nodiscard]] Dims leftFactorOf(const Inputs& op);
[[nodiscard]] Dims rightFactorOf(const Inputs& op);

/// What a Slice selects, with an entry for each axis.
struct Slicing {
  Dims shape;
  Dims starts;
  Dims steps;
};

[[nodiscard]] Slicing slicingOf(const Inputs& op);
/// Those of a Transpose and of a reduction, with their defaults filled in.
[[nodiscard]] Dims permutationOf(const Inputs& op);
[[nodiscard]] Dims reducedAxes(const Inputs& op);

struct Transform {
  std::size_t axis;
  std::int64_t length;
};

/// The axis and the length of a DFT.
[[nodiscard]] Transform transformOf(const Inputs& op);
/// Of an STFT. By default it is the window's length, or else the signal's.
[[nodiscard]] std::int64_t frameLengthOf(const Inputs& op);

} // namespace vcost::model::shapes
