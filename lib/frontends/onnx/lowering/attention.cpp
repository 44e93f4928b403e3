// Attention as one operator. Masks, and the writing of new keys to the cache, are part of its step.

#include "frontends/onnx/shapes/attention.hpp"

#include "frontends/onnx/lowering/standard.hpp"

namespace vcost::model::lowering {
namespace {

using work::Op;

work::Attention attentionAt(const Site& site) {
  const shapes::Inputs op = inputsAt(site);
  const shapes::AttentionSizes sizes = shapes::attentionSizesOf(op);
  return {.type = site.typeOf(site.output()),
          .batch = sizes.batch,
          .queries = sizes.queries,
          .keys = sizes.keys,
          .heads = sizes.heads,
          .kvHeads = sizes.kvHeads,
          .headSize = sizes.headSize,
          .valueSize = sizes.valueSize,
          .causal = op.flag("is_causal") || op.flag("unidirectional") ||
                    op.node().op == "com.microsoft.GroupQueryAttention",
          .window = std::max<std::int64_t>(op.node().integer("local_window_size", 0), 0)};
}

/// Each element times a cosine, plus its partner times a sine.
Work rotating(Type type, Count elements, Count angles) {
  const work::Map byAngle{Op::Multiply, type, elements, angles, true};
  return {byAngle, byAngle, work::Map{Op::Add, type, elements, elements}};
}

/// onnxruntime's operators may rotate the new queries and keys first.
Work attending(const Site& site, const work::Attention& attention) {
  const work::Attention& a = attention;
  if (a.queries == 0 || a.keys == 0 || a.headSize == 0 || a.valueSize == 0) {
    return {work::Move{site.bytesOf(site.output())}};
  }
  if (!inputsAt(site).flag("do_rotary")) {
    return {attention};
  }
  const Count angles = a.queries * a.headSize;
  return rotating(a.type, a.batch * (a.heads + a.kvHeads) * angles, angles) + Work{attention};
}

Work lowerAttention(const Site& site) { return attending(site, attentionAt(site)); }

/// Its bias is that of the projections before it.
Work lowerMultiHead(const Site& site) {
  Work steps;
  for (std::size_t index = 0; index != 3 && site.hasInput(3); ++index) {
    if (site.hasInput(index)) {
      const Tensor& operand = site.input(index);
      steps.emplace_back(work::Map{Op::Add, site.typeOf(operand), operand.elements(),
                                   extentsOf(operand, 1).back(), true});
    }
  }
  return steps + lowerAttention(site);
}

/// One product gives the queries, keys and values.
Work lowerProjected(const Site& site) {
  const work::Attention attention = attentionAt(site);
  const Count width = extentsOf(site.input(1), 2)[1];
  const Count elements = attention.batch * attention.queries * width;
  Work steps = matmulAt(site);
  if (site.input().kind != Tensor::Kind::Float) {
    steps = steps + dequantising(Type::Int, attention.type, elements);
  }
  if (site.hasInput(2)) {
    steps.emplace_back(work::Map{Op::Add, attention.type, elements, width, true});
  }
  return steps + attending(site, attention);
}

/// For each token, the state may decay and be asked what it holds for the key; then it takes in
/// the key times the value, and the queries read it.
Work lowerLinearAttention(const Site& site) {
  const work::Attention a = attentionAt(site);
  const std::string rule = site.node->text("update_rule", "gated_delta");
  const Count groups = a.batch * a.kvHeads;
  const Count state = groups * a.headSize * a.valueSize;
  Work token;
  if (rule.starts_with("gated")) {
    token.emplace_back(work::Map{Op::Multiply, a.type, state, groups * a.headSize});
  }
  if (rule.ends_with("delta")) {
    token.emplace_back(matmulProduct(a.type, groups, 1, a.headSize, a.valueSize));
    token.emplace_back(work::Map{Op::Subtract, a.type, groups * a.valueSize, groups * a.valueSize});
  }
  token.emplace_back(matmulProduct(a.type, groups, a.headSize, 1, a.valueSize));
  token.emplace_back(work::Map{Op::Add, a.type, state, state});
  token.emplace_back(
      matmulProduct(a.type, groups, ceilDiv(a.heads, a.kvHeads), a.headSize, a.valueSize));
  return {work::Repeat{a.queries, token}};
}

Work lowerRotary(const Site& site) {
  const Shape& shape = extentsOf(site.input(), 3);
  const Count tokens = Count(shape[0]) * shape[shape.size() - 2];
  // In both spellings the third input is a table, with an angle for each pair of elements.
  return rotating(site.typeOf(site.input()), site.input().elements(),
                  min(2 * tokens * extentsOf(site.input(2), 1).back(), site.input().elements()));
}

} // namespace

void addAttention(Lowerings& table) {
  addEach(table,
          "Attention ai.onnx.preview.FlexAttention com.microsoft.DecoderMaskedMultiHeadAttention "
          "com.microsoft.GroupQueryAttention",
          lowerAttention);
  addEach(table, "com.microsoft.Attention com.microsoft.QAttention", lowerProjected);
  addEach(table, "com.microsoft.MultiHeadAttention", lowerMultiHead);
  addEach(table, "LinearAttention com.microsoft.LinearAttention", lowerLinearAttention);
  addEach(table, "RotaryEmbedding com.microsoft.RotaryEmbedding", lowerRotary);
}

} // namespace vcost::model::lowering
