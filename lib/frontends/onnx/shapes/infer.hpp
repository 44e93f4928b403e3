#pragma once

#include "vcost/network.hpp"

#include <cstdint>
#include <vector>

namespace vcost::model {

inline constexpr std::size_t kMostDimensions = 32;

enum class Inferred : std::uint8_t { Yes, UnknownOperator };

/// Fills in the types and shapes of the node's outputs, and their elements if they are few and
/// follow from the inputs'. A shape stays unknown if it depends on an unknown shape or on data.
/// Throws BadInput, which does not name the node, if the node is malformed or shapes disagree.
Inferred inferShapes(Node& node, std::vector<Tensor>& tensors);

/// `onnxType` is a value of ONNX's TensorProto.DataType.
void setElementType(Tensor& tensor, std::int64_t onnxType);
void copyElementType(const Tensor& from, Tensor& to);

} // namespace vcost::model
