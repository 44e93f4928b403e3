#pragma once

// What a shape rule sees of its node. Everything here checks, so that rules need not.

#include "vcost/network.hpp"
#include "work/attributes.hpp"

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace vcost::model::shapes {

/// Extents, axes or positions: signed, as ONNX's arithmetic on them is.
using Dims = std::vector<std::int64_t>;

/// Thrown by a rule that needs an unknown shape or value. Rules therefore set types first.
struct Undetermined {
  std::string why;
};

/// Rejects with "`what` do not agree: [..] and [..]" unless `ok`.
void requireAgreement(bool ok, std::string_view what, const Dims& a, const Dims& b);

[[nodiscard]] std::int64_t plus(std::int64_t a, std::int64_t b);
[[nodiscard]] std::int64_t minus(std::int64_t a, std::int64_t b);
[[nodiscard]] std::int64_t times(std::int64_t a, std::int64_t b);
[[nodiscard]] std::int64_t product(std::span<const std::int64_t> extents);
/// The whole part of `value`, which must fit.
[[nodiscard]] std::int64_t wholePart(double value);

/// Axes that may count from the end, as indices. They must differ.
[[nodiscard]] std::vector<std::size_t> axesIn(const Dims& axes, std::size_t rank);
/// The same, or if there are none, the first `count`.
[[nodiscard]] std::vector<std::size_t> axesOrFirst(const Dims& axes, std::size_t count,
                                                   std::size_t rank);
/// 0, 1, ..., `count` - 1.
[[nodiscard]] Dims firstAxes(std::size_t count);
/// The extents from `first` up to `last`.
[[nodiscard]] Dims between(const Dims& dims, std::size_t first, std::size_t last);
[[nodiscard]] Dims joined(Dims front, const Dims& back);
/// `dims` with a further axis, whose index is `axis`.
[[nodiscard]] Dims withAxis(const Dims& dims, std::size_t axis, std::int64_t extent);
[[nodiscard]] Dims broadcast(const Dims& a, const Dims& b);

/// Values of TensorProto.DataType that rules name.
enum OnnxType : std::uint8_t {
  Float32 = 1,
  Uint8 = 2,
  Int32 = 6,
  Int64 = 7,
  Boolean = 9,

  Float8 = 17
};

/// The inputs and attributes of a node. A lowering reads them as the node's rule does.
class Inputs {
public:
  Inputs(const Node& node, const std::vector<Tensor>& tensors) : node_(&node), tensors_(&tensors) {}

  [[nodiscard]] const Node& node() const { return *node_; }
  [[nodiscard]] bool has(std::size_t input) const;
  [[nodiscard]] bool has(std::string_view attribute) const;
  [[nodiscard]] bool flag(std::string_view attribute) const;
  /// An attribute that must be there, and be at least 1.
  [[nodiscard]] std::int64_t positive(std::string_view attribute) const;
  /// The same for one that may be left out.
  [[nodiscard]] std::int64_t positive(std::string_view attribute, std::int64_t fallback) const;

  [[nodiscard]] const Tensor& input(std::size_t index) const;
  [[nodiscard]] Dims shape(std::size_t index, std::size_t leastRank = 0) const;
  [[nodiscard]] const Dims& integers(std::size_t index) const;
  [[nodiscard]] std::int64_t scalar(std::size_t index) const;
  /// What early opsets give as an attribute and later ones as an input; empty if neither is there.
  [[nodiscard]] Dims list(std::string_view attribute, std::size_t index) const;
  /// For a rule that cannot go on without the elements of this input.
  [[nodiscard]] Undetermined unknownElements(std::size_t index) const;

private:
  const Node* node_;
  const std::vector<Tensor>* tensors_;
};

/// The same with the outputs, which a rule sets.
class Operands : public Inputs {
public:
  Operands(Node& node, std::vector<Tensor>& tensors)
      : Inputs(node, tensors), attributes_(&node.attributes), outputs_(&tensors) {}

  /// For a rule to fill in what the file leaves implicit, such as the pads of "auto_pad".
  [[nodiscard]] auto& attributes() const { return *attributes_; }

  /// The first output; a node without one is rejected.
  [[nodiscard]] Tensor& result() const;
  /// Null if it is left out.
  [[nodiscard]] Tensor* find(std::size_t output) const;
  /// These do nothing to an output that is left out.
  void setShape(const Dims& dims, std::size_t output = 0) const;
  void setType(std::int64_t onnxType, std::size_t output = 0) const;
  void copyType(std::size_t from, std::size_t output = 0) const;

private:
  decltype(Node::attributes)* attributes_;
  std::vector<Tensor>* outputs_;
};

} // namespace vcost::model::shapes
