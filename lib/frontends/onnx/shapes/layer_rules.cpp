// Normalisations, recurrent layers, and the fused layers of transformers.

#include "frontends/onnx/shapes/operands.hpp"

#include <algorithm>

namespace vcost::model::shapes {
namespace {

void keepShape(const Operands& op) { op.setShape(op.shape(0)); }

void alongAxis(const Operands& op) {
  static_cast<void>(axisIn(op.node().integer("axis", -1), op.shape(0).size()));
  keepShape(op);
}

void cumulate(const Operands& op) {
  keepShape(op);
  static_cast<void>(axisIn(op.scalar(1), op.shape(0).size()));
}

void acrossChannels(const Operands& op) { op.setShape(op.shape(0, 2)); }

void normalizeChannels(const Operands& op) {
  const Dims x = op.shape(0, 1);
  const Dims channels{x.size() > 1 ? x[1] : 1};
  op.setShape(x);
  for (std::size_t output = 1; output < op.node().outputs.size(); ++output) {
    op.setShape(channels, output);
  }
  for (std::size_t input = 1; input < op.node().inputs.size(); ++input) {
    requireAgreement(Dims{product(op.shape(input))} == channels,
                     "the channels of the input and a parameter", x, op.shape(input));
  }
}

/// Outputs 1 and 2 are the mean and the inverse deviation.
void normalizeLayer(const Operands& op) {
  Dims statistics = op.shape(0);
  const std::size_t axis = axisIn(op.node().integer("axis", -1), statistics.size());
  keepShape(op);
  std::fill(statistics.begin() + static_cast<std::ptrdiff_t>(axis), statistics.end(), 1);
  for (const std::size_t output : {1U, 2U}) {
    op.setType(Float32, output);
    op.setShape(statistics, output);
  }
  requireAgreement(broadcast(op.shape(0), op.shape(1)) == op.shape(0), "the input and the scale",
                   op.shape(0), op.shape(1));
}

void skipAndNormalize(const Operands& op) {
  op.setShape(op.shape(0), 3);
  normalizeLayer(op);
}

void embedAndNormalize(const Operands& op) {
  op.copyType(2);
  op.setType(Int32, 1);
  op.copyType(2, 2);
  const Dims tokens = op.shape(0, 2);
  const Dims shape = joined(tokens, {op.shape(2, 2).back()});
  op.setShape(shape);
  op.setShape({tokens[0]}, 1);
  op.setShape(shape, 2);
}

void recurrent(const Operands& op) {
  const Dims x = op.shape(0, 3);
  const Dims weights = op.shape(1, 3);
  requireAgreement(x.size() == 3 && x[2] == weights[2], "the input and the weights", x, weights);
  const std::int64_t directions = weights[0];
  const std::int64_t hidden = op.shape(2, 3).back();
  const bool batchFirst = op.flag("layout");
  op.setShape(batchFirst ? Dims{x[0], x[1], directions, hidden}
                         : Dims{x[0], directions, x[1], hidden});
  const Dims state = batchFirst ? Dims{x[0], directions, hidden} : Dims{directions, x[1], hidden};
  op.setShape(state, 1);
  op.setShape(state, 2);
}

/// It projects its input to queries, keys and values, and keeps the last two in one cache.
void projectedAttention(const Operands& op) {
  const Dims x = op.shape(0, 3);
  const Dims weights = op.shape(1, 2);
  requireAgreement(x[2] == weights[0], "the input and the weights", x, weights);
  const Dims widths = op.node().integers("qkv_hidden_sizes");
  const std::int64_t width = widths.empty() ? weights[1] / 3 : widths.back();
  op.setShape({x[0], x[1], width});
  const std::int64_t heads = op.positive("num_heads");
  const std::int64_t past = op.has(4) ? op.shape(4, 5)[3] : 0;
  const std::int64_t total = op.flag("past_present_share_buffer") ? past : plus(past, x[1]);
  op.setShape({2, x[0], heads, total, width / heads}, 1);
}

/// Outputs 1 and 2 are the caches at `firstCache` and after it, longer by `tokens`.
void extendCaches(const Operands& op, std::size_t firstCache, std::int64_t tokens) {
  for (const std::size_t cache : {0U, 1U}) {
    if (op.has(firstCache + cache)) {
      Dims shape = op.shape(firstCache + cache, 4);
      shape[2] = plus(shape[2], tokens);
      op.setShape(shape, cache + 1);
    }
  }
}

void standardAttention(const Operands& op) {
  Dims shape = op.shape(0, 3);
  const Dims values = op.shape(2, 3);
  shape.back() = shape.size() == 3 ? times(values.back() / op.positive("kv_num_heads"),
                                           op.positive("q_num_heads"))
                                   : values.back();
  op.setShape(shape);
  extendCaches(op, 4, values[values.size() - 2]);
}

void multiHeadAttention(const Operands& op) {
  const Dims query = op.shape(0, 3);
  const Dims values = op.has(2) ? op.shape(2, 3) : query;
  // Unless they are [batch, tokens, width], the last axis is that of one head.
  op.setShape({query[0], query[1],
               times(values.back(), values.size() == 3 ? 1 : op.positive("num_heads"))});
  extendCaches(op, 6, values[1]);
}

void groupQueryAttention(const Operands& op) {
  const Dims query = op.shape(0, 3);
  const std::int64_t heads = op.positive("num_heads");
  // Without an input of their own, keys and values are packed behind the queries.
  const std::int64_t packed =
      op.has(1) ? heads : plus(heads, times(2, op.positive("kv_num_heads")));
  op.setShape({query[0], query[1], query[2] / packed * heads});
  extendCaches(op, 3, query[1]);
}

} // namespace

std::vector<Rule> layerRules() {
  return {
      {"Hardmax LogSoftmax LpNormalization Softmax", 1, alongAxis},
      {"CumSum", 2, cumulate},
      {"GroupNormalization LRN MeanVarianceNormalization ReverseSequence Trilu "
       "com.microsoft.GroupNorm",
       1, acrossChannels},
      {"BatchNormalization", 5, normalizeChannels},
      {"InstanceNormalization", 3, normalizeChannels},
      {"LayerNormalization RMSNormalization SimplifiedLayerNormalization", 2, normalizeLayer},
      {"GRU LSTM RNN", 3, recurrent},
      {"Attention", 3, standardAttention},
      {"RotaryEmbedding com.microsoft.BiasAdd com.microsoft.RotaryEmbedding", 3, keepShape},
      {"com.microsoft.SkipLayerNormalization com.microsoft.SkipSimplifiedLayerNormalization", 3,
       skipAndNormalize},
      {"com.microsoft.EmbedLayerNormalization", 1, embedAndNormalize},
      {"com.microsoft.Attention", 2, projectedAttention},
      {"com.microsoft.MultiHeadAttention", 1, multiHeadAttention},
      {"com.microsoft.GroupQueryAttention", 1, groupQueryAttention},
  };
}

} // namespace vcost::model::shapes
