#include "frontends/onnx/shapes/infer.hpp"

#include "core/text.hpp"
#include "frontends/onnx/operators.hpp"
#include "frontends/onnx/shapes/folding.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace vcost::model {
namespace shapes {
namespace {

void applyBuiltIn(const Operands& op) {
  const operators::Record* found = operators::recordOf(op.node().op);
  if (found == nullptr || found->infer == nullptr) {
    throw Undetermined{nodeLabel(op.node().name, op.node().op) + " has no shape rule"};
  }
  const operators::Record& rule = *found;
  for (std::size_t index = 0; index < rule.inputs; ++index) {
    static_cast<void>(op.input(index));
  }
  const auto& outputs = op.node().outputs;
  requireOfNode(std::ranges::any_of(outputs, [](const auto& output) { return output.has_value(); }),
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

/// Why the node's results were not folded; empty if an input is plain data, which needs no reason.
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
} // namespace shapes

void inferShapes(Node& node, Network& network, const Operators& added) {
  const shapes::Operands op(node, network.tensors);
  std::string why;
  try {
    if (const auto rule = added.find(node.op); rule != added.end() && rule->second.shapes) {
      shapes::applyAdded(rule->second.shapes, op, network);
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
  using enum Element;
  // In the order of TensorProto.DataType. Strings and complex numbers are as good as integers.
  constexpr std::array kTypes{S32, F32, S8,   S8, S16, S16, S32, S64, S8, Bool, F16, F64, S32, S64,
                              S64, S64, Bf16, F8, F8,  F8,  F8,  S4,  S4, F4,   F8,  S2,  S2};
  constexpr std::array kUnsigned{2, 4, 12, 13, 21, 25};
  const bool known = onnxType >= 0 && onnxType < std::ssize(kTypes);
  tensor.element = kTypes.at(known ? static_cast<std::size_t>(onnxType) : 0);
  tensor.isUnsigned = std::ranges::count(kUnsigned, onnxType) != 0;
}

void copyElementType(const Tensor& from, Tensor& to) {
  to.element = from.element;
  to.isUnsigned = from.isUnsigned;
}

} // namespace vcost::model
