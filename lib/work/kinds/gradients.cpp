// The gradient of each kind. A rule has the products of the real backward pass, and reads and
// writes what its kernels do, which decides what is saved. Between those it only resembles the
// arithmetic.

#include "work/kinds/kinds.hpp"

#include "core/text.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace vcost::model::kinds {
namespace {

/// What every rule works with.
struct Backward {
  [[nodiscard]] TensorId in(std::size_t index = 0) const { return site.node->input(index); }
  [[nodiscard]] TensorId out() const { return site.node->output(); }
  [[nodiscard]] Shape shape(std::size_t index = 0) const { return b.shapeOf(in(index)); }
  [[nodiscard]] TensorId times(TensorId x) const { return b.map("multiply", {dy, x}); }

  /// Those of the node's attributes that are named, and `more`.
  [[nodiscard]] Attributes kept(std::string_view names, Attributes more = {}) const {
    for (const std::string_view name : split(names, ' ')) {
      if (const auto found = site.node->attributes.find(name); site.node->has(name)) {
        more.insert(*found);
      }
    }
    return more;
  }

  /// A kind that states the shape of its result, with that of an input.
  [[nodiscard]] TensorId like(std::size_t index, std::string_view op, TensorIds operands,
                              Attributes more = {}) const {
    more.emplace("shape", listOf(shape(index)));
    return b.apply(op, std::move(operands), std::move(more));
  }

  /// Sums over the dimensions along which an operand of this shape was broadcast.
  [[nodiscard]] TensorId summedTo(const Shape& wanted, TensorId x) const {
    const Shape all = b.shapeOf(x);
    Axes axes;
    for (std::size_t back = 1; back <= all.size(); ++back) {
      if (all[all.size() - back] != (back <= wanted.size() ? wanted[wanted.size() - back] : 1)) {
        axes.push_back(-integerOf(back));
      }
    }
    return axes.empty() ? x : b.reduce("sum", x, axes);
  }

  [[nodiscard]] TensorId flipped(TensorId x, std::size_t from = 2) const {
    Axes order(b.shapeOf(x).size());
    std::iota(order.begin(), order.end(), 0);
    std::swap(order[order.size() - from], order[order.size() - from + 1]);
    return b.apply("transpose", {x}, {{"order", order}, {"view", 1}});
  }

  [[nodiscard]] TensorId viewed(TensorId x, const Shape& as) const {
    return b.shapeOf(x) == as ? x : b.apply("bitcast", {x}, {{"shape", listOf(as)}});
  }

  Site site;
  Builder& b; // NOLINT(cppcoreguidelines-avoid-const-or-ref-data-members)
  TensorId dy;
};

TensorIds ofMatmul(const Backward& g) {
  Shape left = g.shape(0);
  Shape right = g.shape(1);
  right.resize(std::max<std::size_t>(right.size(), 2), 1);
  if (right.size() == 2) { // Every row meets the same matrix.
    left = {volumeOf(std::span(left).first(left.size() - 1)).value(), left.back()};
  } else if (left.size() == 1) {
    left.insert(left.begin(), 1);
  }
  Shape result = broadcastShapes({left.begin(), left.end() - 2}, {right.begin(), right.end() - 2});
  result.insert(result.end(), {left[left.size() - 2], right.back()});
  const TensorId dy = g.viewed(g.dy, result);
  const auto product = [&](TensorId x, TensorId y, const char* of, Attributes attributes = {}) {
    if (g.site.input(1).constant && right.size() == 2) {
      attributes.emplace("gradientOf", of);
    }
    return g.b.apply("matmul", {x, y}, g.kept("multiplies weightBits", std::move(attributes)));
  };
  return {g.summedTo(left, product(dy, g.flipped(g.viewed(g.in(1), right)), "input")),
          g.summedTo(right, product(g.flipped(g.viewed(g.in(0), left)), dy, "weights",
                                    {{"transposed",
                                      g.site.node->integer("transposed", 0) == 0 ? 1 : 0}}))};
}

constexpr std::string_view kOfWindows = "stride dilation multiplies weightBits channelsLast";

TensorIds ofConv(const Backward& g) {
  return {
      g.like(0, "conv_transpose", {g.dy, g.in(1)}, g.kept(kOfWindows, {{"gradientOf", "input"}})),
      g.like(1, "conv_filter_gradient", {g.in(0), g.dy},
             g.kept(kOfWindows, {{"gradientOf", "weights"}}))};
}

/// The convolution that gives its input's shape again.
TensorIds ofConvTranspose(const Backward& g) {
  const Shape input = g.shape(0);
  const Shape filters = g.shape(1);
  Shape padded = g.b.shapeOf(g.dy);
  const Shape stride = extentsIn(*g.site.node, "stride", input.size() - 2, 1);
  const Shape dilation = extentsIn(*g.site.node, "dilation", input.size() - 2, 1);
  for (std::size_t dim = 2; dim != input.size(); ++dim) {
    padded[dim] =
        ((input[dim] - 1) * stride[dim - 2]) + ((filters[dim] - 1) * dilation[dim - 2]) + 1;
  }
  return {g.b.apply("conv", {g.viewed(g.dy, padded), g.in(1)}, g.kept(kOfWindows)),
          g.like(1, "conv_filter_gradient", {g.dy, g.in(0)}, g.kept(kOfWindows))};
}

TensorIds ofAttention(const Backward& g) {
  TensorIds operands = g.site.node->inputs;
  operands.insert(operands.begin(), g.dy);
  const std::vector<TensorId> all =
      g.b.applyForAll("attention_gradient", std::move(operands), g.site.node->attributes);
  return {all.begin(), all.end()};
}

/// For a composite with no kernel of its own for this: each of its products has two gradients.
TensorIds asTwoPasses(const Backward& g) {
  const Node& node = *g.site.node;
  TensorIds operands = node.inputs;
  operands.front() = g.like(0, "derived", {g.dy, g.in(0)});
  operands.front() = g.viewed(g.b.apply(node.op, operands, node.attributes), g.shape(0));
  const TensorId last = g.b.apply(node.op, operands, node.attributes);
  TensorIds all(node.inputs.size());
  for (std::size_t index = 0; index != all.size(); ++index) {
    all[index] = node.inputs[index] ? std::optional(g.viewed(last, g.shape(index))) : std::nullopt;
  }
  return all;
}

TensorIds ofExpertMatmul(const Backward& g) {
  const Shape weights = g.shape(1);
  const std::uint64_t rows = ceilDiv(g.shape(0)[0], weights[0]).value();
  const TensorId dy = g.viewed(g.dy, {weights[0], rows, weights[2]});
  const TensorId x = g.viewed(g.in(0), {weights[0], rows, weights[1]});
  return {g.b.apply("expert_matmul", {g.dy, g.flipped(g.in(1)), g.in(2)},
                    g.kept("multiplies weightBits")),
          g.b.apply("matmul", {g.flipped(x), dy}, g.kept("multiplies weightBits")), std::nullopt,
          g.b.reduce("sum", dy, {1})};
}

TensorIds ofCombine(const Backward& g) {
  const TensorId rows = g.b.apply("dispatch", {g.dy, g.in(1)});
  return {rows, g.b.reduce("sum", g.b.map("multiply", {rows, g.in(0)}), {1})};
}

TensorIds ofNorm(const Backward& g) {
  const TensorId both = g.times(g.site.node->is("softmax") ? g.out() : g.in());
  TensorIds all{g.b.apply(g.site.node->op,
                          {both, g.site.hasInput(1) ? g.site.node->inputs[1] : std::nullopt},
                          g.site.node->attributes)};
  for (std::size_t index = 1; index != g.site.node->inputs.size(); ++index) {
    all.push_back(g.site.hasInput(index)
                      ? std::optional(g.summedTo(g.shape(index), index == 1 ? both : g.dy))
                      : std::nullopt);
  }
  return all;
}

/// One pass sums over the batch, and a second applies the sums.
TensorIds ofBatchNorm(const Backward& g) {
  Shape channels(g.shape().size(), 1);
  channels[std::min<std::size_t>(1, channels.size() - 1)] = g.site.input(1).elements().value();
  const TensorId sums = g.b.barrier(g.summedTo(channels, g.times(g.in())));
  return {g.b.map("add", {g.times(sums), g.in()}), sums, sums};
}

TensorIds ofReduce(const Backward& g) {
  const std::string function = g.site.node->text("function", "");
  return {function == "sum" || function == "mean" ? g.like(0, "broadcast", {g.dy})
                                                  : g.times(g.in())};
}

TensorIds ofPool(const Backward& g) {
  const bool chooses = g.site.node->text("function", "") == "max";
  return {g.like(0, "derived", chooses ? TensorIds{g.dy, g.in()} : TensorIds{g.dy})};
}

TensorIds ofTranspose(const Backward& g) {
  const Axes& order = g.site.node->integers("order");
  Axes back(order.size());
  for (std::size_t dim = 0; dim != order.size(); ++dim) {
    back[dimensionOf(order[dim], order.size())] = integerOf(dim);
  }
  return {g.b.apply("transpose", {g.dy}, g.kept("view", {{"order", back}}))};
}

/// Each operand's is a part of the result's, where that lies.
TensorIds ofParts(const Backward& g) {
  TensorIds all;
  for (std::size_t index = 0; index != g.site.node->inputs.size(); ++index) {
    all.push_back(g.site.hasInput(index) ? std::optional(g.viewed(g.dy, g.shape(index)))
                                         : std::nullopt);
  }
  return all;
}

TensorIds ofSelect(const Backward& g) {
  const TensorId chosen = g.b.map("select", {g.in(0), g.dy, g.b.constant(0, g.b[g.dy].element)});
  return {std::nullopt, g.summedTo(g.shape(1), chosen), g.summedTo(g.shape(2), chosen)};
}

template <typename Make> TensorIds ofBoth(const Backward& g, const Make& make) {
  return {g.summedTo(g.shape(0), make(0)), g.summedTo(g.shape(1), make(1))};
}

TensorIds ofMultiply(const Backward& g) {
  return ofBoth(g, [&](std::size_t index) { return g.times(g.in(1 - index)); });
}

TensorIds ofDivide(const Backward& g) {
  const TensorId share = g.b.map("divide", {g.dy, g.in(1)});
  return ofBoth(g, [&](std::size_t index) {
    return index == 0 ? share : g.b.map("multiply", {share, g.out()});
  });
}

/// The derivative costs about as much as the function.
TensorIds byFunction(const Backward& g) {
  const TensorId result = g.times(g.b.map(g.site.node->op, g.site.node->inputs));
  return g.site.hasInput(1) ? ofBoth(g, [&](std::size_t) { return result; }) : TensorIds{result};
}

using GradientRule = TensorIds (*)(const Backward&);

constexpr auto kGradients = std::to_array<std::pair<std::string_view, GradientRule>>({
    {"matmul", ofMatmul},
    {"conv", ofConv},
    {"conv_transpose", ofConvTranspose},
    {"attention", ofAttention},
    {"latent_attention causal_conv state_space", asTwoPasses},
    {"rotary", [](const Backward& g) -> TensorIds { return {g.b.apply("rotary", {g.dy})}; }},
    {"expert_matmul", ofExpertMatmul},
    {"route",
     [](const Backward& g) -> TensorIds { return {g.like(0, "derived", {g.dy, g.in()})}; }},
    {"dispatch",
     [](const Backward& g) -> TensorIds { return {g.b.apply("combine", {g.dy, g.in(1)})}; }},
    {"combine", ofCombine},
    {"softmax layer_norm rms_norm", ofNorm},
    {"batch_norm", ofBatchNorm},
    {"reduce", ofReduce},
    {"pool", ofPool},
    {"transpose", ofTranspose},
    {"reshape bitcast barrier copy concat pad append all-reduce all-gather wait shard unshard",
     ofParts},
    {"in_place", [](const Backward& g) -> TensorIds { return {g.dy}; }},
    {"broadcast", [](const Backward& g) -> TensorIds { return {g.summedTo(g.shape(), g.dy)}; }},
    {"slice", [](const Backward& g) -> TensorIds { return {g.like(0, "pad", {g.dy})}; }},
    {"gather",
     [](const Backward& g) -> TensorIds { return {g.like(0, "derived", {g.dy, g.in(1)})}; }},
    {"derived", [](const Backward& g) -> TensorIds { return {g.like(0, "derived", {g.dy})}; }},
    {"cast quantise dequantise",
     [](const Backward& g) -> TensorIds { return {g.b.cast(g.dy, g.site.input().element)}; }},
    {"reduce-scatter",
     [](const Backward& g) -> TensorIds {
       return {g.b.apply("all-gather", {g.dy}, g.site.node->attributes)};
     }},
    {"all-to-all send",
     [](const Backward& g) -> TensorIds {
       return {g.b.apply(g.site.node->op, {g.dy}, g.site.node->attributes)};
     }},
    {"add subtract remainder",
     [](const Backward& g) { return ofBoth(g, [&](std::size_t) { return g.dy; }); }},
    {"multiply", ofMultiply},
    {"divide", ofDivide},
    {"select", ofSelect},
    {"negate", [](const Backward& g) -> TensorIds { return {g.b.map("negate", {g.dy})}; }},
    // The derivatives of these follow from their results, so their inputs need not be saved.
    {"relu sigmoid tanh exp sqrt rsqrt reciprocal tan",
     [](const Backward& g) -> TensorIds { return {g.times(g.out())}; }},
    {"maximum minimum",
     [](const Backward& g) { return ofBoth(g, [&](std::size_t) { return g.times(g.out()); }); }},
    {"abs asin atan2 cos erf gelu gelu_tanh log power silu sin square swish", byFunction},
    {"ceil floor round sign", [](const Backward& /*g*/) { return TensorIds(); }},
});

} // namespace

void addGradients(Table& table) {
  for (const auto& [names, rule] : kGradients) {
    for (const std::string_view name : split(names, ' ')) {
      std::ranges::find(table, name, &Operator::name)->gradient =
          [rule = rule](const Site& site, Builder& b, TensorId dy) { return rule({site, b, dy}); };
    }
  }
}

} // namespace vcost::model::kinds
