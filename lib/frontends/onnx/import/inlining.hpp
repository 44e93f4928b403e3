#pragma once

// Nodes that are replaced by others as they are read: those that hold graphs, and lists of tensors.
// Each function here gives the node's results, or throws shapes::Undetermined to keep the node.

#include "frontends/onnx/import/importer.hpp"
#include "frontends/onnx/shapes/operands.hpp"

namespace vcost::model {

/// A node to inline, which has no outputs yet, and the scope of its names.
struct Inlining {
  Importer& importer;
  const Node& node;
  const OrderedNode& stored;
  const StoredAttributes& attributes;
  const NameScope& scope;

  /// As a warning names it, which is the same in each iteration of a loop.
  [[nodiscard]] std::string label() const;
  [[nodiscard]] shapes::Inputs inputs() const { return {node, importer.network().tensors}; }
  /// These throw BadInput if it is missing.
  [[nodiscard]] TensorId input(std::size_t index) const;
  [[nodiscard]] const onnx::GraphProto& graph(std::string_view attribute) const;
  /// Adds the node after what replaces it, as a view of its first result, to keep it in reports.
  [[nodiscard]] TensorIds withNodeKept(TensorIds results) const;
};

/// A constant, if it has a value.
[[nodiscard]] Tensor scalarOf(const std::string& name, std::int64_t onnxType,
                              std::optional<std::int64_t> value);
/// The value of a condition; nothing if the data decides. Throws BadInput unless it is one element.
[[nodiscard]] std::optional<bool> truthOf(const Tensor& condition);

[[nodiscard]] TensorIds inlineIf(const Inlining& at);
[[nodiscard]] TensorIds inlineLoop(const Inlining& at);
[[nodiscard]] TensorIds inlineScan(const Inlining& at);
[[nodiscard]] TensorId inlineFlexAttention(const Inlining& at);
/// Nothing if the node neither makes nor reads a list.
[[nodiscard]] std::optional<TensorId> inlineSequence(const Inlining& at);
/// Whichever of these suits the node; nothing if none does.
[[nodiscard]] std::optional<TensorIds> inlined(const Inlining& at);

} // namespace vcost::model
