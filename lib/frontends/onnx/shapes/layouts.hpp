#pragma once

// How operators lay out their operands, which a node's rule and its lowering must agree on.

#include "frontends/onnx/shapes/operands.hpp"

namespace vcost::model::shapes {

/// Those of QONNX, in each of the domains that it has had. They round, but keep the type.
inline constexpr std::string_view kFakeQuantisers =
    "qonnx.custom_op.general.BipolarQuant qonnx.custom_op.general.FloatQuant "
    "qonnx.custom_op.general.IntQuant qonnx.custom_op.general.Quant qonnx.custom_op.general.Trunc "
    "finn.custom_op.general.BipolarQuant finn.custom_op.general.Quant finn.custom_op.general.Trunc "
    "onnx.brevitas.BipolarQuant onnx.brevitas.Quant onnx.brevitas.Trunc";

/// The shape of an image as [batch, channels, ...], even if the node has its channels last.
[[nodiscard]] Dims channelsFirst(const Inputs& op, Dims stored);
/// The way back.
[[nodiscard]] Dims asStored(const Inputs& op, Dims shape);

/// Which input of a product is its second operand.
[[nodiscard]] std::size_t secondOperandOf(const Node& node);
/// The shape of a convolution's weights, with the axes of the kernel last.
[[nodiscard]] Dims weightsOf(const Inputs& op);
/// The shapes of the factors of a matrix product, after the transpositions that the node asks for.
[[nodiscard]] Dims leftFactorOf(const Inputs& op);
[[nodiscard]] Dims rightFactorOf(const Inputs& op);

struct Transform {
  std::size_t axis;
  std::int64_t length;
};

/// Of a DFT.
[[nodiscard]] Transform transformOf(const Inputs& op);
/// Of an STFT.
[[nodiscard]] std::int64_t frameLengthOf(const Inputs& op);

} // namespace vcost::model::shapes
