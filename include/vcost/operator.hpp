#pragma once

// The rules of a kind of operation, built in or for `Registry::addOperator` (docs/operators.md).

#include "vcost/lowering.hpp"

#include <functional>
#include <string>
#include <vector>

namespace vcost::model {

class Builder;

/// Gives a tensor for each of the node's outputs, of which only the type and the shape count. It is
/// called only if the shapes of the node's inputs are known.
using ShapeRule = std::function<std::vector<Tensor>(const Site&)>;

/// Builds other operations that compute the node's outputs from its inputs, and gives those.
using Decomposition = std::function<TensorIds(const Site&, Builder&)>;

/// Builds the gradient of each input from that of the first output, and gives those; nothing for an
/// input that has none. The tensors that it reads are saved for it. What no weight needs is
/// dropped.
using Gradient = std::function<TensorIds(const Site&, Builder&, TensorId ofOutput)>;

/// A letter for each dimension of each tensor, as in an einsum: {{"mk", "kn"}, {"mn"}}. Dimensions
/// with one letter are split over devices together, and one with a dot is never split. Splitting a
/// letter that the results lack leaves partial sums. A tensor that is left out stays whole.
struct Indices {
  std::vector<std::string> inputs{};
  std::vector<std::string> outputs{};
  /// The letter that tensor parallelism splits where no input comes split; zero for none.
  char preferred = 0;
};
using ShardRule = std::function<Indices(const Site&)>;

/// Gives an element of an input, by its row-major position; NaN if it is known only at run time.
using ElementReader = std::function<double(std::size_t input, std::uint64_t position)>;
/// Gives an element of the first output likewise. Passes use it to find masks and activations.
using Evaluation = std::function<double(const Site&, std::uint64_t position, const ElementReader&)>;

/// What passes may assume of an operation.
enum class Trait : std::uint8_t {
  None,
  Elementwise, ///< Each result follows from the same element of its broadcast inputs.
  Movement,    ///< It only copies elements. With the attribute "view", it copies none.
  Convolution,
};

/// Any rule may be left out. That of the built-in operator of this name then applies.
struct Operator {
  /// As `Node::op` spells it: "com.acme.Gate".
  std::string name;
  /// Without one, the shapes are those that a file declares.
  ShapeRule shapes{};
  /// Its work. Without one, the node is replaced by its decomposition.
  Lowering lowering{};
  Decomposition decompose{};
  /// Without one, every device does the whole node.
  ShardRule shard{};
  Evaluation evaluate{};
  Trait trait = Trait::None;
  /// What a report calls several nodes that together spell this operator out.
  std::string title{};
  /// For training. One that is replaced by its decomposition needs none.
  Gradient gradient{};
};

} // namespace vcost::model
