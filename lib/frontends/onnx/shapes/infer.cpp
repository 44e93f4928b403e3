#include "frontends/onnx/shapes/infer.hpp"

#include "core/text.hpp"
#include "frontends/onnx/shapes/folding.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

namespace vcost::model {
namespace shapes {
namespace {

const std::map<std::string_view, Rule>& rulesByOperator() {
  static const auto kRules = [] {
    std::map<std::string_view, Rule> rules;
    for (const auto& group :
         {attentionRules(), elementwiseRules(), generatorRules(), indexingRules(), layerRules(),
          layoutRules(), productRules(), reductionRules(), samplingRules(), windowRules()}) {
      for (const Rule& rule : group) {
        for (const std::string_view name : vcost::split(rule.operators, ' ')) {
          rules.emplace(name, rule);
        }
      }
    }
    return rules;
  }();
  return kRules;
}

void applyBuiltIn(const Operands& op) {
  const auto found = rulesByOperator().find(op.node().op);
  if (found == rulesByOperator().end()) {
    throw Undetermined{nodeLabel(op.node().name, op.node().op) + " has no shape rule"};
  }
  const Rule& rule = found->second;
  for (std::size_t index = 0; index < rule.inputs; ++index) {
    static_cast<void>(op.input(index));
  }
  const auto& outputs = op.node().outputs;
  require(std::ranges::any_of(outputs, [](const auto& output) { return output.has_value(); }),
          "it has no output");
  for (std::size_t output = 0; op.has(0) && output < outputs.size(); ++output) {
    op.copyType(0, output);
  }
  rule.infer(op);
}

void applyAdded(const ShapeRule& rule, const Operands& op, const Network& network) {
  const Node& node = op.node();
  for (std::size_t index = 0; index < node.inputs.size(); ++index) {
    if (op.has(index)) {
      static_cast<void>(op.shape(index));
    }
  }
  for (std::size_t index = 0; const Tensor& like : rule({.network = &network, .node = &node})) {
    if (Tensor* output = op.find(index++)) {
      copyElementType(like, *output);
      output->shape = like.shape;
    }
  }
}

/// Why the elements of the node's results are not known, if every input that lacks its own can say.
std::string whyNotFolded(const Inputs& op) {
  std::string why;
  for (std::size_t index = 0; index < op.node().inputs.size(); ++index) {
    if (op.has(index) && !hasElements(op.input(index))) {
      why = op.input(index).whyUnknown;
      if (why.empty()) {
        break;
      }
    }
  }
  return why;
}

} // namespace

std::vector<std::string_view> knownOperators() {
  std::vector<std::string_view> names;
  for (const auto& [name, rule] : rulesByOperator()) {
    names.push_back(name);
  }
  return names;
}

} // namespace shapes

void inferShapes(Node& node, Network& network, const ShapeRules& added) {
  const shapes::Operands op(node, network.tensors);
  std::string why;
  try {
    if (const auto rule = added.find(node.op); rule != added.end()) {
      shapes::applyAdded(rule->second, op, network);
    } else {
      shapes::applyBuiltIn(op);
    }
  } catch (const shapes::Undetermined& undetermined) {
    why = undetermined.why;
  }
  for (std::size_t index = 0; index < node.outputs.size(); ++index) {
    Tensor* output = op.find(index);
    if (output != nullptr && !output->shape) {
      output->whyUnknown = why.empty()
                               ? fmt::format("the rule of {} gives no shape for {}",
                                             nodeLabel(node.name, node.op), inQuotes(output->name))
                               : why;
    } else if (output != nullptr && !shapes::hasElements(*output) && shapes::foldable(*output)) {
      output->whyUnknown = shapes::whyNotFolded(op);
    }
  }
}

std::string whyNoElements(const Tensor& tensor) {
  if (!tensor.whyUnknown.empty()) {
    return tensor.whyUnknown;
  }
  return fmt::format("the elements of {} are {}", inQuotes(tensor.name),
                     tensor.constant ? "not worked out" : "known only as the network runs");
}

std::string nodeLabel(std::string_view name, std::string_view op) {
  return fmt::format("node {} ({})", inQuotes(name), op.empty() ? "no operator" : printable(op));
}

void setElementType(Tensor& tensor, std::int64_t onnxType) {
  using enum Tensor::Kind;
  // In the order of TensorProto.DataType.
  constexpr auto kTypes = std::to_array<std::pair<Tensor::Kind, unsigned>>({
      {Other, 32},    {Float, 32},    {Unsigned, 8}, {Signed, 8},   {Unsigned, 16}, {Signed, 16},
      {Signed, 32},   {Signed, 64},   {Other, 8},    {Bool, 8},     {Float, 16},    {Float, 64},
      {Unsigned, 32}, {Unsigned, 64}, {Other, 64},   {Other, 128},  {Float, 16},    {Float, 8},
      {Float, 8},     {Float, 8},     {Float, 8},    {Unsigned, 4}, {Signed, 4},    {Float, 4},
      {Float, 8},     {Unsigned, 2},  {Signed, 2},
  });
  const bool known = onnxType >= 0 && onnxType < std::ssize(kTypes);
  const auto [kind, bits] = kTypes.at(known ? static_cast<std::size_t>(onnxType) : 0);
  tensor.kind = kind;
  tensor.bits = bits;
  tensor.bfloat = onnxType == shapes::Bfloat16;
}

void copyElementType(const Tensor& from, Tensor& to) {
  to.kind = from.kind;
  to.bits = from.bits;
  to.bfloat = from.bfloat;
}

} // namespace vcost::model
