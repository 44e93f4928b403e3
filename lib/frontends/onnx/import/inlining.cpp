#include "frontends/onnx/import/inlining.hpp"

#include "frontends/onnx/shapes/infer.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

namespace vcost::model {

std::string Inlining::label() const { return nodeLabel(stored.name, node.op); }

TensorId Inlining::input(std::size_t index) const {
  static_cast<void>(inputs().input(index));
  return node.inputs[index].value_or(0);
}

const onnx::GraphProto& Inlining::graph(std::string_view attribute) const {
  const auto found = attributes.find(attribute);
  if (found == attributes.end() || !found->second->has_g()) {
    throw Error(ErrorCode::BadInput, fmt::format("it needs the graph '{}'", attribute), attribute);
  }
  return found->second->g();
}

TensorIds Inlining::withNodeKept(TensorIds results) const {
  if (const auto first = results.empty() ? std::nullopt : results.front()) {
    results.front() = importer.addAlias(
        {.name = node.name, .op = node.op, .opset = node.opset, .attributes = {{"inlined", 1}}},
        *first);
  }
  return results;
}

Tensor scalarOf(const std::string& name, std::int64_t onnxType, std::optional<std::int64_t> value) {
  Tensor scalar{.name = name, .shape = Shape(), .constant = value.has_value()};
  setElementType(scalar, onnxType);
  if (value) {
    scalar.integers = shapes::Dims{*value};
  }
  return scalar;
}

std::optional<bool> truthOf(const Tensor& condition) {
  requireOfNode(!condition.shape || condition.elements() == 1,
                "the condition must have one element");
  if (condition.integers && !condition.integers->empty()) {
    return condition.integers->front() != 0;
  }
  return std::nullopt;
}

std::optional<TensorIds> inlined(const Inlining& at) {
  if (at.node.op == "If") {
    return inlineIf(at);
  }
  if (at.node.op == "Loop" || at.node.op == "Scan") {
    return at.withNodeKept(at.node.op == "Loop" ? inlineLoop(at) : inlineScan(at));
  }
  if (at.node.op == "ai.onnx.preview.FlexAttention" &&
      (at.attributes.contains("score_mod") || at.attributes.contains("prob_mod"))) {
    return TensorIds{inlineFlexAttention(at)};
  }
  const std::optional<TensorId> result = inlineSequence(at);
  return result ? std::optional(TensorIds{result}) : std::nullopt;
}

} // namespace vcost::model
