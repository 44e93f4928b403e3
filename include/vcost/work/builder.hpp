#pragma once

// Adds operations to a graph, and infers their results (docs/graphs.md). Link `vcost::work`.

#include "vcost/network.hpp"
#include "vcost/operator.hpp"

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace vcost::model {

/// Dimensions of a tensor. A negative one counts from the last.
using Axes = std::vector<std::int64_t>;

/// How a convolution or a pooling slides. An empty list means ones, or for padding zeros.
struct Window {
  Shape stride{};
  Shape paddingLower{};
  Shape paddingUpper{};
  Shape dilation{};
};

/// Which keys a query sees.
struct Mask {
  bool causal = false;
  std::uint64_t window = 0; ///< The most keys; zero for no limit.
};

/// What a Graph and a Rewriter share. A bad operation throws BadInput, which names it, and adds
/// nothing.
class Builder {
public:
  /// These are valid until something is added.
  [[nodiscard]] const Tensor& operator[](TensorId id) const { return network_.tensor(id); }
  [[nodiscard]] const Shape& shapeOf(TensorId id) const { return (*this)[id].extents(); }

  [[nodiscard]] const Mesh& mesh() const { return network_.mesh; }
  /// Null if it is unknown.
  [[nodiscard]] const Operator* rulesOf(std::string_view op) const;

  /// An operation of any kind. The functions after these only spell out its attributes.
  TensorId apply(std::string_view op, TensorIds inputs, Attributes attributes = {});
  std::vector<TensorId> applyForAll(std::string_view op, TensorIds inputs,
                                    Attributes attributes = {});

  virtual TensorId weight(Shape shape, Element element);
  /// A scalar, which is part of the code. With a shape, a weight whose elements are all alike.
  TensorId constant(double value, Element element, Shape shape = {});
  /// 0, 1, 2 and so on along `axis`.
  TensorId iota(const Shape& shape, std::int64_t axis, Element element = Element::S32);

  /// An element-wise function such as "tanh", "add" or "select". Operands broadcast as in NumPy.
  TensorId map(std::string_view function, TensorIds operands);
  TensorId cast(TensorId x, Element element);

  TensorId reshape(TensorId x, const Shape& shape);
  TensorId transpose(TensorId x, const Axes& order);
  TensorId broadcast(TensorId x, const Shape& shape);
  TensorId slice(TensorId x, std::int64_t axis, std::uint64_t start, std::uint64_t length);
  TensorId concat(const std::vector<TensorId>& parts, std::int64_t axis);
  TensorId gather(TensorId table, TensorId indices, std::int64_t axis = 0);
  /// Writes `fresh` into a state in place, and gives the `length` positions that it then holds.
  TensorId append(TensorId state, TensorId fresh, std::int64_t axis, std::uint64_t length);

  /// As NumPy's.
  TensorId matmul(TensorId a, TensorId b);
  /// [batch, channels, ...] by [outChannels, channels of a group, ...].
  TensorId conv(TensorId x, TensorId weights, const Window& window = {});
  /// `function` is "max" or "mean".
  TensorId pool(std::string_view function, TensorId x, const Shape& kernel,
                const Window& window = {});
  /// `function` is "sum", "mean", "sum_of_squares", "product", "max", "min", "argmax" or "argmin".
  /// The axes stay, with one element each.
  TensorId reduce(std::string_view function, TensorId x, const Axes& axes);
  TensorId softmax(TensorId x, std::int64_t axis = -1);
  /// Along the last axis.
  TensorId layerNorm(TensorId x, std::optional<TensorId> scale = {},
                     std::optional<TensorId> shift = {});
  TensorId rmsNorm(TensorId x, std::optional<TensorId> scale = {});
  /// Each is [batch, heads, positions, size]. Keys and values may have fewer heads.
  TensorId attention(TensorId queries, TensorId keys, TensorId values, const Mask& mask = {},
                     std::optional<TensorId> bias = {});

  /// `kind` is "all-reduce", "all-gather", "reduce-scatter" or "all-to-all". The second joins
  /// `dimension`, and the third splits it.
  TensorId collective(std::string_view kind, TensorId x, std::string_view axis,
                      std::int64_t dimension = 0);
  /// Asks for `x`, whose shape is whole, to be split along `dimension` over an axis of the mesh.
  /// The operations around it follow, with the collectives that this takes.
  TensorId shard(TensorId x, std::int64_t dimension, std::string_view axis);
  /// Asks for every device along the axis to have all of `x`.
  TensorId unshard(TensorId x, std::string_view axis);
  /// `x`, stored: no kernel holds both its producer and a consumer.
  TensorId barrier(TensorId x);

protected:
  /// Finds the rules of an operator that is no built-in kind.
  using FindRules = std::function<const Operator*(std::string_view)>;

  Builder(Network network, FindRules findRules);
  Builder(const Builder&) = default;
  Builder(Builder&&) = default;
  Builder& operator=(const Builder&) = default;
  Builder& operator=(Builder&&) = default;
  virtual ~Builder() = default;

  [[nodiscard]] Network& data() { return network_; }
  [[nodiscard]] const Network& data() const { return network_; }

  virtual TensorId add(Tensor&& tensor);
  /// Of the next node.
  [[nodiscard]] virtual std::string nameFor(std::string_view op) = 0;
  virtual const Node& place(Node&& node, const Operator& rules) = 0;

private:
  const Node& build(std::string_view op, TensorIds inputs, Attributes attributes);

  Network network_;
  FindRules findRules_;
};

} // namespace vcost::model
