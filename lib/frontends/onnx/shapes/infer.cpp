#include "frontends/onnx/shapes/infer.hpp"

#include "core/text.hpp"
#include "frontends/onnx/shapes/operands.hpp"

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
    for (const auto& group : {elementwiseRules(), generatorRules(), indexingRules(), layerRules(),
                              layoutRules(), productRules(), reductionRules(), windowRules()}) {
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

} // namespace

std::vector<std::string_view> knownOperators() {
  std::vector<std::string_view> names;
  for (const auto& [name, rule] : rulesByOperator()) {
    names.push_back(name);
  }
  return names;
}

} // namespace shapes

Inferred inferShapes(Node& node, std::vector<Tensor>& tensors) {
  const auto found = shapes::rulesByOperator().find(node.op);
  if (found == shapes::rulesByOperator().end()) {
    return Inferred::UnknownOperator;
  }
  const shapes::Rule& rule = found->second;
  const shapes::Operands op(node, tensors);
  for (std::size_t index = 0; index < rule.inputs; ++index) {
    static_cast<void>(op.input(index));
  }
  shapes::require(std::any_of(node.outputs.begin(), node.outputs.end(),
                              [](const auto& output) { return output.has_value(); }),
                  "it has no output");
  for (std::size_t output = 0; op.has(0) && output < node.outputs.size(); ++output) {
    op.copyType(0, output);
  }
  try {
    rule.infer(op);
  } catch (const shapes::Undetermined&) { // NOLINT(bugprone-empty-catch): the rest stays unknown.
  }
  return Inferred::Yes;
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
