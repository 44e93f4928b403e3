#pragma once

#include "work/site/declared.hpp"

#include <cstdint>
#include <string>
#include <string_view>

namespace vcost::model {

/// Fills in the types and shapes of the node's outputs, and their elements if they are few and
/// follow from the inputs'. A shape that stays unknown says why. `added` comes before the built-in
/// rules. Throws BadInput, which does not name the node, if it is malformed or shapes disagree.
void inferShapes(Node& node, Network& network, const Operators& added = {});

/// Why the elements of a tensor are not known.
[[nodiscard]] std::string whyNoElements(const Tensor& tensor);

/// "node 'name' (Op)"
[[nodiscard]] std::string nodeLabel(std::string_view name, std::string_view op);

/// `onnxType` is a value of ONNX's TensorProto.DataType.
void setElementType(Tensor& tensor, std::int64_t onnxType);
void copyElementType(const Tensor& from, Tensor& to);

} // namespace vcost::model
