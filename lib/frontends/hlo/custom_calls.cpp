// Annotations, and the calls of cuBLAS, cuDNN and Transformer Engine, whose names ROCm shares.

#include "frontends/hlo/translation.hpp"

namespace vcost::model::hlo {
namespace {

bool mentions(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::string_view setting(const Translation& t, std::string_view key) {
  return valueIn(t.attribute("backend_config"), key);
}

std::uint64_t settingNumber(const Translation& t, std::string_view key) {
  const std::string_view text = setting(t, key);
  const Shape numbers = numbersIn(text);
  return numbers.empty() || text.starts_with('-') ? 0 : numbers.front();
}

/// Further operands are a bias, something of the result's size to add, or scales.
Value withEpilogue(const Translation& t, TensorId product, std::string_view activation) {
  Graph& g = *t.g;
  const Count results = g[product].elements();
  for (std::size_t operand = 2; operand < t.operands(); ++operand) {
    if (const Count size = t.shapeOf(operand).elements(); size > 1 && results % size == 0) {
      const TensorId rows = t.seenAs(product, Shape{(results / size).value(), size.value()});
      product = g.map("add", {rows, t.seenAs(t.whole(operand), Shape{size.value()})});
    }
  }
  if (mentions(activation, "GELU") || mentions(activation, "SILU")) {
    product = g.map(mentions(activation, "GELU") ? "gelu_tanh" : "silu", {product});
  } else if (mentions(activation, "RELU") || mentions(activation, "elu")) {
    product = g.map("relu", {product});
  }
  return t.giving(product);
}

struct AttentionCall {
  std::uint64_t batch;
  std::uint64_t heads;
  std::uint64_t kvHeads;
  std::uint64_t queries;
  std::uint64_t keys;
  std::uint64_t headSize;
  std::uint64_t valueSize;
  Mask mask;
};

/// Operands may be packed into the one before. The backward pass is twice the forward one.
Value attend(const Translation& t, const AttentionCall& a, bool isBackward) {
  const std::size_t ofKeys = t.shapeOf(1).elements() == 0 ? 0 : 1;
  const std::size_t ofValues = t.shapeOf(2).elements() == 0 ? ofKeys : 2;
  const TensorId keys = t.seenAs(t.whole(ofKeys), Shape{a.batch, a.kvHeads, a.keys, a.headSize});
  const TensorId values =
      t.seenAs(t.whole(ofValues), Shape{a.batch, a.kvHeads, a.keys, a.valueSize});
  const auto from = [&](TensorId queries) {
    return t.g->attention(t.seenAs(queries, Shape{a.batch, a.heads, a.queries, a.headSize}), keys,
                          values, a.mask);
  };
  const TensorId first = from(t.whole(0));
  return t.giving(isBackward ? from(first) : first);
}

AttentionCall ofTransformerEngine(const Translation& t) {
  constexpr std::uint64_t kFirstCausalMask = 2;
  const bool hasOneSize = setting(t, "qk_head_dim").empty();
  const std::uint64_t before = settingNumber(t, "window_size_left");
  return {settingNumber(t, "input_batch"),
          settingNumber(t, "attn_heads"),
          settingNumber(t, "num_gqa_groups"),
          settingNumber(t, "q_max_seqlen"),
          settingNumber(t, "kv_max_seqlen"),
          settingNumber(t, hasOneSize ? "head_dim" : "qk_head_dim"),
          settingNumber(t, hasOneSize ? "head_dim" : "v_head_dim"),
          {settingNumber(t, "mask_type") >= kFirstCausalMask, before == 0 ? 0 : before + 1}};
}

AttentionCall ofCudnn(const Translation& t) {
  const std::string_view config = t.attribute("backend_config");
  const Shape scores = numbersIn(
      valueIn(config.substr(std::min(config.find("intermediate_tensor_shape"), config.size())),
              "dimensions"));
  requireOfNode(scores.size() == 4 && volumeOf(scores) != 0 &&
                    t.shapeOf(0).elements() >= volumeOf(std::span(scores).first(3)),
                "'intermediate_tensor_shape' must be that of its scores");
  const Count size = t.shapeOf(0).elements() / volumeOf(std::span(scores).first(3));
  const Count kvHeads = max(1, t.shapeOf(1).elements() / (size * scores[0] * scores[3]));
  return {scores[0],
          scores[1],
          kvHeads.value(),
          scores[2],
          scores[3],
          size.value(),
          (t.shapeOf(2).elements() / (kvHeads * scores[0] * scores[3])).value(),
          {mentions(setting(t, "mask_type"), "CAUSAL"), settingNumber(t, "sliding_window_length")}};
}

bool isAnnotation(std::string_view target) {
  return target == "Sharding" || target.starts_with("xla.sdy.") || target.starts_with("SPMD") ||
         target == "LayoutConstraint" || target == "annotate_device_placement" ||
         target.starts_with("MoveTo");
}

std::optional<Value> translateLibraryCall(const Translation& t, std::string_view target) {
  if (target == "__cublas$gemm" || target == "__cublas$lt$matmul" ||
      target == "__cublas$lt$matmul$f8") {
    const auto list = [&](std::string_view key) { return numbersIn(setting(t, key)); };
    return withEpilogue(t,
                        dotOf(t, {list("lhs_batch_dimensions"), list("lhs_contracting_dimensions"),
                                  list("rhs_contracting_dimensions")}),
                        setting(t, "epilogue"));
  }
  if (target.starts_with("__cudnn$conv") && !mentions(target, "Reorder")) {
    using enum ConvolutionPass;
    const ConvolutionPass gradient = target.ends_with("Filter") ? FilterGradient : InputGradient;
    return withEpilogue(t, convolutionOf(t, mentions(target, "Backward") ? gradient : Forward),
                        setting(t, "activation_mode"));
  }
  if (target.starts_with("__cudnn$fmha")) {
    return attend(t, ofCudnn(t), mentions(target, "Backward"));
  }
  if (target.starts_with("te_fused_attn_") && !setting(t, "attn_heads").empty()) {
    return attend(t, ofTransformerEngine(t), mentions(target, "backward"));
  }
  if (target == "__cudnn$norm" || target.starts_with("te_norm_")) {
    return t.giving(t.g->layerNorm(t.whole(0)));
  }
  if (target.ends_with("TopK")) {
    return translateArray(t, "topk");
  }
  return target == "__cub$DeviceRadixSort" ? translateArray(t, "sort") : std::nullopt;
}

} // namespace

Value translateCustomCall(const Translation& t) {
  const std::string_view target = unquoted(t.attribute("custom_call_target"));
  if (target == "AllocateBuffer") {
    return constantOf(*t.g, *t.result);
  }
  if (!isAnnotation(target)) {
    std::optional<Value> value = translateLibraryCall(t, target);
    return value ? std::move(*value) : translateUnknown(t, target);
  }
  std::vector<Value> operands = operandsOf(t);
  for (std::size_t index = 0; index != operands.size(); ++index) {
    Value& operand = operands[index];
    const HloShape& wanted = t.result->member(index);
    if (wanted.extents != t.shapeOf(index).extents && !t.g->shapeOf(operand.id).empty()) {
      operand.id = t.seenAs(operand.id, wanted);
    }
  }
  return t.result->isTuple || operands.empty() ? Value{.members = std::move(operands)}
                                               : std::move(operands.front());
}

Value translateUnknown(const Translation& t, std::string_view op) {
  TensorIds inputs;
  for (std::size_t index = 0; index != t.operands(); ++index) {
    Value operand = t.value(index);
    forEachArray(operand, t.shapeOf(index), [&](const Value& array, const HloShape& shape) {
      inputs.emplace_back(filled(*t.g, array.id, shape));
    });
  }
  Value value = constantOf(*t.g, *t.result);
  std::vector<Tensor> results;
  forEachArray(value, *t.result, [&](const Value& /*array*/, const HloShape& shape) {
    results.push_back({.name = {}, .element = shape.element, .shape = shape.extents});
  });
  const std::vector<TensorId> ids =
      t.g->applyUnknown(op, std::move(inputs), std::move(results),
                        {{"backend_config", std::string(t.attribute("backend_config"))}});
  auto id = ids.begin();
  forEachArray(value, *t.result, [&](Value& array, const HloShape& /*shape*/) { array = {*id++}; });
  return value;
}

} // namespace vcost::model::hlo
