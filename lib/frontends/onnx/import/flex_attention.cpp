// FlexAttention may modify its scores and its probabilities, each by a graph. It is then written
// out around those, and the pass that recognises attention finds what they mask.

#include "frontends/onnx/import/inlining.hpp"
#include "frontends/onnx/shapes/attention.hpp"

#include <fmt/core.h>

namespace vcost::model {
namespace {

constexpr std::int64_t kOpsetOfParts = 13;

class FlexParts {
public:
  explicit FlexParts(const Inlining& at) : at_(&at) {}

  TensorId add(std::string_view op, TensorIds inputs, Attributes attributes = {}) {
    return at_->importer.addInferred(next(op, std::move(inputs), std::move(attributes))).front();
  }

  TensorId reshaped(TensorId x, const shapes::Dims& shape) {
    const Tensor extents{.name = {},
                         .element = Element::S64,
                         .shape = Shape{shape.size()},
                         .constant = true,
                         .integers = shape};
    return add("Reshape", {x, at_->importer.addWithResult(next("Constant"), extents)});
  }

  TensorId modified(TensorId x, std::string_view attribute) {
    if (!at_->attributes.contains(attribute)) {
      return x;
    }
    const TensorIds results = at_->importer.addBody(
        at_->graph(attribute), {x}, fmt::format("{}/{}", at_->node.name, attribute), at_->scope);
    requireOfNode(results.size() == 1, fmt::format("'{}' must have one output", attribute));
    return results.front().value_or(0);
  }

private:
  Node next(std::string_view op, TensorIds inputs = {}, Attributes attributes = {}) {
    return {.name = fmt::format("{}/{}_{}", at_->node.name, op, parts_++),
            .op = std::string(op),
            .opset = kOpsetOfParts,
            .inputs = std::move(inputs),
            .attributes = std::move(attributes)};
  }

  const Inlining* at_;
  std::size_t parts_ = 0;
};

} // namespace

TensorId inlineFlexAttention(const Inlining& at) {
  const shapes::AttentionSizes a = shapes::attentionSizesOf(at.inputs());
  FlexParts parts(at);
  // The heads that share keys and values have an axis of their own in the products.
  const auto grouped = [&](TensorId x, std::int64_t heads, std::int64_t rows, std::int64_t size) {
    return parts.reshaped(x, {a.batch, a.kvHeads, heads / a.kvHeads, rows, size});
  };
  const TensorId queries = grouped(at.input(0), a.heads, a.queries, a.headSize);
  const TensorId keys = parts.add("Transpose", {at.input(1)}, {{"perm", Axes{0, 1, 3, 2}}});
  TensorId x = parts.add("MatMul", {queries, grouped(keys, a.kvHeads, a.headSize, a.keys)});
  x = parts.modified(parts.reshaped(x, {a.batch, a.heads, a.queries, a.keys}), "score_mod");
  x = parts.modified(parts.add("Softmax", {x}), "prob_mod");
  x = parts.add("MatMul", {grouped(x, a.heads, a.queries, a.keys),
                           grouped(at.input(2), a.kvHeads, a.keys, a.valueSize)});
  return parts.reshaped(x, {a.batch, a.heads, a.queries, a.valueSize});
}

} // namespace vcost::model
