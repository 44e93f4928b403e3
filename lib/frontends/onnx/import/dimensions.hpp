#pragma once

#include "vcost/network.hpp"

#include <vcost_onnx.pb.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace vcost::model {

/// The shapes that a graph declares, with its symbolic dimensions bound.
class BoundDimensions {
public:
  /// Throws BadInput if an input's shape stays open, or a binding does not suit the graph.
  BoundDimensions(const onnx::GraphProto& graph, const Bindings& bindings);

  /// The graph's inputs, less the weights among them.
  [[nodiscard]] const std::vector<Tensor>& inputs() const { return inputs_; }
  /// Nothing if any of it is open.
  [[nodiscard]] std::optional<Shape> shapeOf(const onnx::ValueInfoProto& declared) const;

private:
  /// Of a name, or of arithmetic on names.
  [[nodiscard]] std::optional<std::uint64_t> extentOf(const std::string& symbol) const;
  void learnFrom(const onnx::ValueInfoProto& input, const Shape& shape);

  /// Nothing for a name that the inputs' shapes give several values.
  std::map<std::string, std::optional<std::uint64_t>> values_;
  std::vector<Tensor> inputs_;
};

/// Sets the tensor's type to the one declared, if one is.
void takeDeclaredType(const onnx::ValueInfoProto& declared, Tensor& tensor);

} // namespace vcost::model
