#pragma once

// What a node asks of a machine: steps whose sizes are worked out (docs/operators.md).

#include "vcost/network.hpp"
#include "vcost/planner.hpp"
#include "vcost/program.hpp"

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace vcost::model {

/// A node in its network. The shapes of its inputs and of its first output are known.
struct Site {
  const Network* network = nullptr;
  const Node* node = nullptr;

  [[nodiscard]] bool hasInput(std::size_t index) const {
    return index < node->inputs.size() && node->inputs[index].has_value();
  }
  /// These throw BadInput if there is no such tensor.
  [[nodiscard]] const Tensor& input(std::size_t index = 0) const {
    return network->tensor(node->input(index));
  }
  [[nodiscard]] const Tensor& output(std::size_t index = 0) const {
    return network->tensor(node->output(index));
  }
  [[nodiscard]] static Element typeOf(const Tensor& tensor) { return tensor.element; }
  [[nodiscard]] static Count bytesOf(const Tensor& tensor) { return tensor.bytes(); }
};

/// The kinds of work. All except `Vertex` mean the same on every machine.
namespace work {

/// A later release may add operations anywhere in this list.
enum class Op : std::uint8_t {
  // Of one operand.
  Abs,
  Asin,
  Cos,
  Erf,
  Exp,
  Gelu,
  GeluTanh, ///< The approximation of Gelu by a tanh.
  IsFinite,
  Log,
  Negate,
  Not,
  Reciprocal,
  Relu,
  Round,
  Rsqrt,
  Sigmoid,
  Sign,
  Sin,
  Sqrt,
  Square,
  Swish,
  Tan,
  Tanh,
  // Of two.
  Add,
  Atan2,
  Bitwise,
  Compare,
  Divide,
  Logical,
  Maximum,
  Minimum,
  Multiply,
  Power,
  Remainder,
  Shift,
  Subtract,
  // Of three.
  Select,
};

/// A matmul or a convolution.
struct Product {
  planner::Operation operation;
  Element type = Element::F16; ///< In which it multiplies.
  Count macs = 0;              ///< Its multiply-accumulates.
  /// The width in which the second operand is stored; zero if that is the type's.
  unsigned weightBits = 0;
  /// Whether it is the gradient of another product's input, or of its weights.
  planner::Pass pass = planner::Pass::Forward;
  /// Whether a matmul's first operand is stored as k x m.
  bool isTransposed = false;
};

/// For each head, the softmax of queries times keys, times the values.
struct Attention {
  Element type = Element::F16;
  Count batch = 1;
  Count queries = 1;
  Count keys = 1; ///< With those that a cache holds.
  Count heads = 1;
  Count kvHeads = 1; ///< The heads of keys and values, which groups of `heads` share.
  Count headSize = 1;
  Count valueSize = 0; ///< Zero if it is `headSize`.
  /// Whether a query sees only the keys up to its own. The last one sees all.
  bool causal = false;
  Count window = 0; ///< The most keys that a query sees; zero for no limit.
  /// The type of its two products where no kernel does them together; by default, `type`.
  std::optional<Element> productType{};
};

/// A normalisation of each row of a matrix.
struct Rows {
  enum class Kind : std::uint8_t { Softmax, LayerNorm, RmsNorm };

  Kind kind = Kind::Softmax;
  Element type = Element::F16;
  Count rows = 0;
  Count columns = 0;
  /// Whether each column is then multiplied by a weight, and whether a bias is added.
  bool scaled = false;
  bool shifted = false;
};

/// One element-wise pass.
struct Map {
  Op op = Op::Add;
  Element type = Element::F16;
  Count elements = 0;
  /// The elements of the second operand, which is broadcast if they are fewer.
  Count operand = 1;
  /// Whether that operand must first be brought to where the first one lies.
  bool fetchesOperand = false;
};

/// One pass that changes the type.
struct Cast {
  Element from = Element::F16;
  Element to = Element::F32;
  Count elements = 0;
};

/// `results` values, each from `length` elements.
struct Reduce {
  enum class Kind : std::uint8_t { Sum, SumOfSquares, Product, Extreme, IndexOfExtreme };

  Kind kind = Kind::Sum;
  Element type = Element::F16;
  Count results = 0;
  Count length = 0;
  /// The input's extents from the innermost outwards, a reduced one and a kept one in turn. If it
  /// is empty, each result's elements lie side by side.
  Shape layout{};
};

/// For each position and channel, one value from `window` elements.
struct Pool {
  enum class Kind : std::uint8_t { Sum, Extreme };

  Kind kind = Kind::Extreme;
  Element type = Element::F16;
  Count positions = 0; ///< Of the output, over the whole batch.
  Count width = 1;     ///< Positions in a row of the output.
  Count channels = 0;
  Count window = 1;
  Count inputElements = 0;
};

/// Slices that are read or written at indices known only as the network runs.
struct Gather {
  enum class Access : std::uint8_t { Read, Write, Add };

  Element type = Element::F16;
  Count slices = 0;
  Count sliceElements = 1;
  Count tableSlices = 0; ///< Those that the indices choose from; zero if unknown.
  Access access = Access::Read;
};

/// Data that changes place, and for a pattern other than Contiguous also its order.
struct Move {
  Count bytes = 0;
  graph::CopyPattern pattern = graph::CopyPattern::Contiguous;
};

/// An exchange between devices that each run the same steps.
struct Collective {
  /// `Dispatch` and `Combine` take tokens to their experts, and the results back.
  enum class Kind : std::uint8_t {
    AllReduce,
    AllGather,
    ReduceScatter,
    AllToAll,
    Send,
    Dispatch,
    Combine
  };

  Kind kind = Kind::AllReduce;
  Count bytes = 0; ///< Of the whole buffer.
  Count devices = 2;
  std::string axis = "tensor"; ///< Of the mesh. Each has a link of its own.
  /// How many of its devices share each fast link; zero for the target's `linkDevices`.
  Count localDevices = 0;
};

/// A registered vertex on each of `tiles` tiles of an IPU, or one kernel on any other machine.
struct Vertex {
  std::string name;
  Fields fields{};
  Count tiles = 1;
  Count macs = 0; ///< The multiply-accumulates of the products that it does.
};

/// No work: the first output shares the memory of the first input.
struct View {
  std::string reason = "a view";
};

struct Repeat;

/// A later release may add kinds of work.
using Step = std::variant<Product, Map, Cast, Reduce, Pool, Gather, Move, Vertex, View, Attention,
                          Rows, Collective, Repeat>;

/// A loop: work that is done `count` times with the same weights, as in a recurrent layer.
struct Repeat {
  Count count = 1;
  std::vector<Step> body{};
};

} // namespace work

/// Steps that run one after another. A node with none is unmodelled.
using Work = std::vector<work::Step>;

/// An Error that it throws is passed on, with the name of the node.
using Lowering = std::function<Work(const Site&)>;

/// By operator, as `Node::op` spells it.
using Lowerings = std::map<std::string, Lowering, std::less<>>;

/// Those of ONNX's operators, to give to another operator or to build on. Link
/// `vcost::network`.
[[nodiscard]] Lowerings standardLowerings();

} // namespace vcost::model
