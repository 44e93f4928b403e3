#pragma once

// Tensors and attributes, from the file's form to ours.

#include "vcost/network.hpp"

#include <vcost_onnx.pb.h>

#include <map>
#include <string_view>

namespace vcost::model {

/// A node's attributes by name, with references to a function's attributes resolved.
using StoredAttributes = std::map<std::string_view, const onnx::AttributeProto*>;

/// A constant, with its elements if they are few and in the file.
[[nodiscard]] Tensor readTensor(const onnx::TensorProto& stored);
[[nodiscard]] Tensor readTensor(const onnx::SparseTensorProto& stored);

/// The output of a Constant node.
[[nodiscard]] Tensor readConstant(const StoredAttributes& attributes);

/// Gives the node those that an Attribute can hold. ConstantOfShape's "value" becomes a number, and
/// its type the attribute "to". A list of strings is joined with commas.
void readAttributes(const StoredAttributes& attributes, Node& node);

} // namespace vcost::model
