#pragma once

// The graph, as plain data (docs/graphs.md). "vcost/work/graph.hpp" builds one.

#include "vcost/count.hpp"
#include "vcost/element.hpp"
#include "vcost/message.hpp"

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace vcost {
class Registry;
}

namespace vcost::model {

using Shape = std::vector<std::uint64_t>;

/// The product of the extents.
[[nodiscard]] inline Count volumeOf(std::span<const std::uint64_t> extents) {
  Count product = 1;
  for (const std::uint64_t extent : extents) {
    product *= extent;
  }
  return product;
}

/// A value of the graph: the result of a node, or else an input, a weight or a state.
struct Tensor {
  std::string name;
  Element element = Element::F32;
  /// On one device. Nothing if it follows from an operator whose shapes vcost does not know.
  std::optional<Shape> shape{};
  /// Whether it is known before the network runs: a weight, or computed from weights and shapes.
  bool constant = false;
  /// Whether it stays from one run to the next, as a KV cache does.
  bool state = false;
  /// Of an integer. It matters only to the elements below.
  bool isUnsigned = false;
  /// The elements of a small constant, where the file holds them or they could be folded. A single
  /// real stands for all.
  std::optional<std::vector<std::int64_t>> integers{};
  std::optional<std::vector<double>> reals{};
  /// Why its shape is not known or, if that is, its elements; empty if there is nothing to say.
  std::string whyUnknown{};
  /// By dimension, the axis of the mesh that splits it.
  std::map<std::size_t, std::string> splitBy{};

  /// These two throw BadInput if the shape is unknown, or has too few dimensions.
  [[nodiscard]] const Shape& extents(std::size_t leastRank = 0) const {
    if (!shape || shape->size() < leastRank) {
      rejectShape(leastRank);
    }
    return *shape;
  }
  [[nodiscard]] Count elements() const { return volumeOf(extents()); }
  /// Zero if the shape is unknown.
  [[nodiscard]] Count bytes() const { return shape ? bytesOf(volumeOf(*shape), element) : 0; }

private:
  [[noreturn]] void rejectShape(std::size_t leastRank) const;
};

/// An index into Network::tensors.
using TensorId = std::size_t;
/// Nothing for an optional one that is left out.
using TensorIds = std::vector<std::optional<TensorId>>;

/// A later release may add kinds of attribute.
using Attribute =
    std::variant<std::int64_t, double, std::string, std::vector<std::int64_t>, std::vector<double>>;
using Attributes = std::map<std::string, Attribute, std::less<>>;

/// An operation. It stores no sizes: its work follows from its tensors.
struct Node {
  /// The file's name for it, or else its operator and position.
  std::string name;
  /// A kind of docs/graphs.md, such as "matmul", or an operator with its domain unless that is
  /// ONNX's own: "Conv", "com.microsoft.Attention".
  std::string op;
  std::int64_t opset = 0; ///< The version of that domain.
  TensorIds inputs{};
  TensorIds outputs{};
  /// Those of ONNX's convolutions and poolings are completed: "kernel_shape", "strides",
  /// "dilations" and "pads" are always there, with "auto_pad" and "output_shape" worked into them.
  Attributes attributes{};
  /// It may read any earlier tensor, and later nodes may read what it makes.
  ///
  /// - A "loop" runs it "count" times. The loop's inputs are the first values of those that it
  ///   carries. Its outputs are those values as the body sees them, and then the weights and states
  ///   of which each iteration has its own. The body ends with a "yield" of the next values.
  /// - A "kernel" runs it as exactly one kernel.
  /// - Any other node is one layer of a report, and the body is its work.
  std::vector<Node> body{};

  [[nodiscard]] bool is(std::string_view kind) const { return std::string_view(op) == kind; }
  /// These throw BadInput if it is left out.
  [[nodiscard]] TensorId input(std::size_t index = 0) const { return at(inputs, index, "input"); }
  [[nodiscard]] TensorId output(std::size_t index = 0) const {
    return at(outputs, index, "output");
  }

  [[nodiscard]] bool has(std::string_view attribute) const {
    return !attributes.empty() && attributes.contains(attribute);
  }
  /// These give the fallback, or no integers, if the attribute is absent, and throw BadInput if it
  /// is of another kind.
  [[nodiscard]] std::int64_t integer(std::string_view attribute, std::int64_t fallback) const;
  [[nodiscard]] double real(std::string_view attribute, double fallback) const;
  [[nodiscard]] const std::vector<std::int64_t>& integers(std::string_view attribute) const;
  [[nodiscard]] std::string text(std::string_view attribute, std::string_view fallback) const;

private:
  [[noreturn]] static void rejectMissing(std::size_t index, const char* side);
  static TensorId at(const TensorIds& ids, std::size_t index, const char* side) {
    if (index >= ids.size() || !ids[index]) {
      rejectMissing(index, side);
    }
    return ids[index].value_or(0);
  }
};

/// The devices along each named axis. Every device runs the same nodes. The order of the axes says
/// which devices are neighbours (docs/graphs.md).
struct Mesh : std::vector<std::pair<std::string, std::uint64_t>> {
  using vector::vector;

  [[nodiscard]] const_iterator find(std::string_view axis) const {
    auto found = begin();
    while (found != end() && found->first != axis) {
      ++found;
    }
    return found;
  }
  [[nodiscard]] bool contains(std::string_view axis) const { return find(axis) != end(); }
  /// One if there is no such axis.
  [[nodiscard]] std::uint64_t at(std::string_view axis) const {
    return contains(axis) ? find(axis)->second : 1;
  }
};

struct Network {
  std::string name;
  std::vector<Tensor> tensors{};
  /// In an order in which they can run; the file's, if that is one.
  std::vector<Node> nodes{};
  std::vector<TensorId> inputs{};
  std::vector<TensorId> outputs{};
  std::vector<std::string> warnings{};
  Mesh mesh{};
  /// The built-in runtime that costs it unless another is asked for; empty if the machine decides.
  std::string runtime{};

  /// Throws BadInput if there is none.
  [[nodiscard]] const Tensor& tensor(TensorId id) const {
    if (id >= tensors.size()) {
      rejectTensor(id);
    }
    return tensors[id];
  }

private:
  [[noreturn]] void rejectTensor(TensorId id) const;
};

/// Values for what a file leaves open.
struct Bindings {
  /// By the name of a symbolic dimension.
  std::map<std::string, std::uint64_t> dims{};
  /// Whole shapes, by the name of an input. They win over `dims`.
  std::map<std::string, Shape> inputs{};
  /// The elements of a small input that decides a branch, a count or a shape. One number stands for
  /// all of them, and true is 1.
  std::map<std::string, std::vector<double>> values{};
  /// How a warning names the binding that it lacks.
  Speller speller = spellAsCpp;
};

/// Reads an ONNX file and infers its shapes. It needs no weight data and opens no other file.
/// Functions and branches are inlined (docs/operators.md). An error names the node, or the
/// dimension that is not bound. Link `vcost::model`.
[[nodiscard]] Network loadOnnx(const std::string& path, const Bindings& bindings = {});
/// The same, with the operators that the registry's modules add.
[[nodiscard]] Network loadOnnx(const std::string& path, const Bindings& bindings,
                               const Registry& registry);
/// The same, from the contents of such a file.
[[nodiscard]] Network parseOnnx(std::string_view bytes, const Bindings& bindings,
                                const Registry& registry);

} // namespace vcost::model
