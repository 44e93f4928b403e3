#include "vcost/work/builder.hpp"

#include "core/text.hpp"
#include "vcost/error.hpp"
#include "work/kinds/kinds.hpp"
#include "work/verifier.hpp"

#include <fmt/core.h>

namespace vcost::model {
namespace {

Attributes attributesOf(const Window& window) {
  Attributes attributes;
  for (const auto& [name, extents] :
       {std::pair("stride", &window.stride), std::pair("paddingLower", &window.paddingLower),
        std::pair("paddingUpper", &window.paddingUpper), std::pair("dilation", &window.dilation)}) {
    if (!extents->empty()) {
      attributes.emplace(name, listOf(*extents));
    }
  }
  return attributes;
}

/// An initialiser list would copy the value.
Attributes oneAttribute(const char* name, Attribute value) {
  Attributes attributes;
  attributes.emplace(name, std::move(value));
  return attributes;
}

/// What differs between devices, or from run to run, or lies behind a barrier, is not known
/// beforehand.
bool givesConstants(const Node& node, const Builder& graph) {
  const auto isConstant = [&](std::optional<TensorId> id) { return !id || graph[*id].constant; };
  return std::ranges::all_of(node.inputs, isConstant) &&
         (node.inputs.empty() ? node.is("iota") : !isCollective(node) && !node.is("barrier"));
}

} // namespace

Builder::Builder(Network network, FindRules findRules)
    : network_(std::move(network)), findRules_(std::move(findRules)) {}

const Operator* Builder::rulesOf(std::string_view op) const {
  const Operator* own = findRules_ ? findRules_(op) : nullptr;
  return own != nullptr ? own : kinds::find(op);
}

TensorId Builder::add(Tensor&& tensor) {
  if (tensor.shape) {
    checkShapeLimits(*tensor.shape);
  }
  network_.tensors.push_back(std::move(tensor));
  return network_.tensors.size() - 1;
}

const Node& Builder::build(std::string_view op, TensorIds inputs, Attributes attributes) {
  Node node{.name = nameFor(op),
            .op = std::string(op),
            .inputs = std::move(inputs),
            .attributes = std::move(attributes)};
  while (!node.inputs.empty() && !node.inputs.back()) {
    node.inputs.pop_back();
  }
  const Operator* rules = rulesOf(op);
  try {
    if (rules == nullptr) {
      rejectNode("there is no such kind; " + suggest(op, "kinds", kinds::names()));
    }
    requireOfNode(rules->shapes != nullptr, "its operator has no shape rule");
    const bool isConstant = givesConstants(node, *this);
    std::vector<Tensor> results = rules->shapes({&network_, &node});
    requireOfNode(!results.empty(), "its shape rule gives no result");
    for (Tensor& result : results) {
      node.outputs.emplace_back(add({.name = {},
                                     .element = result.element,
                                     .shape = std::move(result.shape),
                                     .constant = isConstant}));
    }
  } catch (const Error& error) {
    throw error.within(node.name.empty()
                           ? printable(op)
                           : fmt::format("operation {} ({})", inQuotes(node.name), printable(op)));
  }
  return place(std::move(node), *rules);
}

TensorId Builder::apply(std::string_view op, TensorIds inputs, Attributes attributes) {
  return build(op, std::move(inputs), std::move(attributes)).output();
}

std::vector<TensorId> Builder::applyForAll(std::string_view op, TensorIds inputs,
                                           Attributes attributes) {
  std::vector<TensorId> results;
  for (const auto& id : build(op, std::move(inputs), std::move(attributes)).outputs) {
    results.push_back(id.value_or(0));
  }
  return results;
}

TensorId Builder::weight(Shape shape, Element element) {
  return add({.name = {}, .element = element, .shape = std::move(shape), .constant = true});
}

TensorId Builder::constant(double value, Element element, Shape shape) {
  return add({.name = {},
              .element = element,
              .shape = std::move(shape),
              .constant = true,
              .reals = std::vector{value}});
}

TensorId Builder::iota(const Shape& shape, std::int64_t axis, Element element) {
  return apply("iota", {},
               {{"shape", listOf(shape)}, {"axis", axis}, {"to", attributeOf(element)}});
}

TensorId Builder::map(std::string_view function, TensorIds operands) {
  return apply(function, std::move(operands));
}

TensorId Builder::cast(TensorId x, Element element) {
  return apply("cast", {x}, oneAttribute("to", attributeOf(element)));
}

TensorId Builder::reshape(TensorId x, const Shape& shape) {
  return apply("reshape", {x}, oneAttribute("shape", listOf(shape)));
}

TensorId Builder::transpose(TensorId x, const Axes& order) {
  return apply("transpose", {x}, oneAttribute("order", order));
}

TensorId Builder::broadcast(TensorId x, const Shape& shape) {
  return apply("broadcast", {x}, oneAttribute("shape", listOf(shape)));
}

TensorId Builder::slice(TensorId x, std::int64_t axis, std::uint64_t start, std::uint64_t length) {
  Shape shape = shapeOf(x);
  Shape starts(shape.size());
  try {
    starts[dimensionOf(axis, shape.size())] = start;
    shape[dimensionOf(axis, shape.size())] = length;
  } catch (const Error& error) {
    throw error.within("slice");
  }
  return apply("slice", {x}, {{"shape", listOf(shape)}, {"starts", listOf(starts)}});
}

TensorId Builder::concat(const std::vector<TensorId>& parts, std::int64_t axis) {
  return apply("concat", {parts.begin(), parts.end()}, oneAttribute("axis", axis));
}

TensorId Builder::gather(TensorId table, TensorId indices, std::int64_t axis) {
  return apply("gather", {table, indices}, oneAttribute("axis", axis));
}

TensorId Builder::append(TensorId state, TensorId fresh, std::int64_t axis, std::uint64_t length) {
  return apply("append", {state, fresh}, {{"axis", axis}, {"length", integerOf(length)}});
}

TensorId Builder::matmul(TensorId a, TensorId b) { return apply("matmul", {a, b}); }

TensorId Builder::conv(TensorId x, TensorId weights, const Window& window) {
  return apply("conv", {x, weights}, attributesOf(window));
}

TensorId Builder::pool(std::string_view function, TensorId x, const Shape& kernel,
                       const Window& window) {
  Attributes attributes = attributesOf(window);
  attributes.insert({{"function", std::string(function)}, {"kernel", listOf(kernel)}});
  return apply("pool", {x}, std::move(attributes));
}

TensorId Builder::reduce(std::string_view function, TensorId x, const Axes& axes) {
  return apply("reduce", {x}, {{"function", std::string(function)}, {"axes", axes}});
}

TensorId Builder::softmax(TensorId x, std::int64_t axis) {
  return apply("softmax", {x}, oneAttribute("axes", Axes{axis}));
}

TensorId Builder::layerNorm(TensorId x, std::optional<TensorId> scale,
                            std::optional<TensorId> shift) {
  return apply("layer_norm", {x, scale, shift}, oneAttribute("axes", Axes{-1}));
}

TensorId Builder::rmsNorm(TensorId x, std::optional<TensorId> scale) {
  return apply("rms_norm", {x, scale}, oneAttribute("axes", Axes{-1}));
}

TensorId Builder::attention(TensorId queries, TensorId keys, TensorId values, const Mask& mask,
                            std::optional<TensorId> bias) {
  Attributes attributes = mask.causal ? oneAttribute("causal", 1) : Attributes();
  if (mask.window != 0) {
    attributes.emplace("window", integerOf(mask.window));
  }
  return apply("attention", {queries, keys, values, bias}, std::move(attributes));
}

TensorId Builder::collective(std::string_view kind, TensorId x, std::string_view axis,
                             std::int64_t dimension) {
  Attributes attributes = oneAttribute("axis", std::string(axis));
  if (dimension != 0) {
    attributes.emplace("dimension", dimension);
  }
  return apply(kind, {x}, std::move(attributes));
}

TensorId Builder::shard(TensorId x, std::int64_t dimension, std::string_view axis) {
  return collective("shard", x, axis, dimension);
}

TensorId Builder::unshard(TensorId x, std::string_view axis) {
  return collective("unshard", x, axis);
}

TensorId Builder::barrier(TensorId x) { return apply("barrier", {x}); }

} // namespace vcost::model
