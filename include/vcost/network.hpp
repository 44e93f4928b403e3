#pragma once

// A neural network whose shapes are known. Link `vcost::model`.

#include "vcost/count.hpp"
#include "vcost/message.hpp"

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace vcost {
class Registry;
}

namespace vcost::model {

using Shape = std::vector<std::uint64_t>;

struct Tensor {
  enum class Kind : std::uint8_t { Float, Signed, Unsigned, Bool, Other };

  std::string name;
  Kind kind = Kind::Float;
  unsigned bits = 32; ///< Of one element.
  /// Nothing if it follows from an operator whose shapes vcost does not know.
  std::optional<Shape> shape{};
  /// Whether it is known before the network runs: a weight, or computed from weights and shapes.
  bool constant = false;
  /// The elements of a small constant, where the file holds them or they could be folded.
  std::optional<std::vector<std::int64_t>> integers{};
  std::optional<std::vector<double>> reals{};
  /// Whether a 16-bit float is bf16, and not f16.
  bool bfloat = false;
  /// Why its shape is not known or, if that is, its elements; empty if there is nothing to say.
  std::string whyUnknown{};

  /// Throws BadInput if the shape is unknown.
  [[nodiscard]] Count elements() const;
};

/// An index into Network::tensors.
using TensorId = std::size_t;

/// A later release may add kinds of attribute.
using Attribute =
    std::variant<std::int64_t, double, std::string, std::vector<std::int64_t>, std::vector<double>>;

struct Node {
  /// The file's name for it, or else its operator and position.
  std::string name;
  /// With its domain unless that is ONNX's own: "Conv", "com.microsoft.Attention".
  std::string op;
  std::int64_t opset = 0; ///< The version of that domain.
  /// Nothing for an optional one that is left out.
  std::vector<std::optional<TensorId>> inputs{};
  std::vector<std::optional<TensorId>> outputs{};
  /// Those of a convolution or pooling are completed: "kernel_shape", "strides", "dilations" and
  /// "pads" are always there, with "auto_pad" and "output_shape" worked into the pads.
  std::map<std::string, Attribute, std::less<>> attributes{};
  /// How often it runs: once for each turn of the loops around it, and never in a branch that is
  /// not taken.
  std::uint64_t runs = 1;

  /// These give the fallback, or no integers, if the attribute is absent, and throw BadInput if it
  /// is of another kind.
  [[nodiscard]] std::int64_t integer(std::string_view attribute, std::int64_t fallback) const;
  [[nodiscard]] std::vector<std::int64_t> integers(std::string_view attribute) const;
  [[nodiscard]] std::string text(std::string_view attribute, std::string_view fallback) const;
};

/// Functions, branches and the bodies of loops are inlined (docs/operators.md).
struct Network {
  std::string name;
  std::vector<Tensor> tensors{};
  /// In an order in which they can run; the file's, if that is one.
  std::vector<Node> nodes{};
  std::vector<TensorId> inputs{};
  std::vector<TensorId> outputs{};
  std::vector<std::string> warnings{};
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

/// Reads an ONNX file and infers its shapes. It needs no weight data and opens no other file. An
/// error names the node, or the dimension that is not bound.
[[nodiscard]] Network loadOnnx(const std::string& path, const Bindings& bindings = {});
/// The same, with the operators that the registry's modules add.
[[nodiscard]] Network loadOnnx(const std::string& path, const Bindings& bindings,
                               const Registry& registry);

} // namespace vcost::model
