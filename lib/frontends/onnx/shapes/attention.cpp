// The operators of attention, which differ in how they pack heads, keys, values and the cache.

#include "frontends/onnx/shapes/attention.hpp"

#include "frontends/onnx/shapes/folding.hpp"
#include "frontends/onnx/shapes/rules.hpp"

#include <algorithm>

namespace vcost::model::shapes {
namespace {

/// The queries, keys or values.
struct Heads {
  std::int64_t count;
  std::int64_t tokens;
  std::int64_t size;
};

std::int64_t headSizeOf(std::int64_t width, std::int64_t heads) {
  requireAgreement(width % heads == 0, "a width and the number of heads", {width}, {heads});
  return width / heads;
}

/// Of [batch, heads, tokens, size], or of [batch, tokens, width] with the heads in an attribute.
Heads headsIn(const Inputs& op, std::size_t input, std::string_view count) {
  const Dims shape = op.shape(input, 3);
  if (shape.size() > 3) {
    return {shape[1], shape[2], shape[3]};
  }
  return {op.positive(count), shape[1], headSizeOf(shape[2], op.positive(count))};
}

AttentionSizes sizesFrom(const Inputs& op, const Heads& queries, const Heads& values) {
  requireAgreement(values.count > 0 && std::max(queries.count, values.count) % values.count == 0,
                   "the heads of the queries and of the keys", {queries.count}, {values.count});
  return {.batch = op.shape(0, 3)[0],
          .queries = queries.tokens,
          .keys = values.tokens,
          .heads = queries.count,
          .kvHeads = values.count,
          .headSize = queries.size,
          .valueSize = values.size,
          .capacity = values.tokens};
}

/// The tokens in the cache that is this input, if there is one.
std::int64_t cachedIn(const Inputs& op, std::size_t input) {
  return op.has(input) ? *(op.shape(input, 4).end() - 2) : 0;
}

AttentionSizes afterCache(AttentionSizes sizes, std::int64_t cached) {
  sizes.keys = sizes.capacity = plus(sizes.keys, cached);
  return sizes;
}

std::optional<std::int64_t> givenLength(const Inputs& op, std::size_t input) {
  const bool isKnown = op.has(input) && integersOf(op.input(input)) != nullptr;
  return isKnown ? std::optional(op.scalar(input)) : std::nullopt;
}

/// The cache is a buffer of fixed length, which counts as full unless `usedInput` says otherwise.
AttentionSizes withinBuffer(const Inputs& op, AttentionSizes sizes, std::int64_t buffer,
                            std::size_t usedInput) {
  sizes.capacity = buffer;
  sizes.keys = std::min(plus(givenLength(op, usedInput).value_or(buffer), sizes.keys), buffer);
  return sizes;
}

AttentionSizes plainSizes(const Inputs& op) {
  const Heads queries = headsIn(op, 0, "q_num_heads");
  const Heads keys = headsIn(op, 1, "kv_num_heads");
  requireAgreement(queries.size == keys.size, "the queries and the keys", op.shape(0), op.shape(1));
  return sizesFrom(op, queries, headsIn(op, 2, "kv_num_heads"));
}

/// It projects its input to queries, keys and values, and keeps the last two in one cache.
AttentionSizes projectedSizes(const Inputs& op, std::size_t cache) {
  const Dims x = op.shape(0, 3);
  const Dims weights = op.shape(1, 2);
  requireAgreement(x[2] == weights[0], "the input and the weights", x, weights);
  const Dims given = op.node().integers("qkv_hidden_sizes");
  const Dims widths = given.empty() ? Dims{weights[1] / 3} : given;
  const std::int64_t heads = op.positive("num_heads");
  const AttentionSizes sizes = sizesFrom(op, {heads, x[1], headSizeOf(widths.front(), heads)},
                                         {heads, x[1], headSizeOf(widths.back(), heads)});
  return op.flag("past_present_share_buffer") && op.has(cache)
             ? withinBuffer(op, sizes, cachedIn(op, cache), cache + 2)
             : afterCache(sizes, cachedIn(op, cache));
}

/// Keys, or queries, may have the rest packed with them as [batch, tokens, heads, 2 or 3, size].
AttentionSizes multiHeadSizes(const Inputs& op, std::size_t cache) {
  const auto headsAt = [&](std::size_t input) {
    const Dims shape = op.shape(input, 3);
    return shape.size() > 4 ? Heads{shape[2], shape[1], shape[4]} : headsIn(op, input, "num_heads");
  };
  const std::size_t keys = op.has(1) ? 1 : 0;
  const AttentionSizes sizes = sizesFrom(op, headsAt(0), headsAt(op.has(2) ? 2 : keys));
  return op.has(cache) && op.has(cache + 2)
             ? withinBuffer(op, sizes, cachedIn(op, cache), cache + 2)
             : afterCache(sizes, cachedIn(op, cache));
}

AttentionSizes groupedSizes(const Inputs& op) {
  const Dims x = op.shape(0, 3);
  const std::int64_t heads = op.positive("num_heads");
  const std::int64_t kvHeads = op.positive("kv_num_heads");
  // Without an input of their own, keys and values are packed behind the queries.
  const std::int64_t size = headSizeOf(x[2], op.has(1) ? heads : plus(heads, times(2, kvHeads)));
  const std::int64_t newKeys = op.shape(op.has(1) ? 1 : 0, 3)[1];
  const std::int64_t cached = cachedIn(op, 3);
  AttentionSizes sizes =
      afterCache(sizesFrom(op, {heads, x[1], size}, {kvHeads, newKeys, size}), cached);
  // Without the total length, a buffer with spare capacity looks like a cache that grows.
  std::optional<std::int64_t> total = givenLength(op, 6);
  if (const Dims* lastPositions = op.has(5) ? integersOf(op.input(5)) : nullptr;
      !total && lastPositions != nullptr && !lastPositions->empty()) {
    total = plus(std::ranges::max(*lastPositions), 1);
  }
  if (total) {
    sizes.keys = *total;
    sizes.capacity = std::max(cached, *total);
  }
  return sizes;
}

void setCaches(const Operands& op, const AttentionSizes& sizes) {
  op.setShape({sizes.batch, sizes.kvHeads, sizes.capacity, sizes.headSize}, 1);
  op.setShape({sizes.batch, sizes.kvHeads, sizes.capacity, sizes.valueSize}, 2);
}

} // namespace

/// Outputs 1 and 2 are the caches, and 3 is the scores.
void attend(const Operands& op) {
  const AttentionSizes sizes = attentionSizesOf(op);
  op.setShape(op.shape(0).size() == 4
                  ? Dims{sizes.batch, sizes.heads, sizes.queries, sizes.valueSize}
                  : Dims{sizes.batch, sizes.queries, times(sizes.heads, sizes.valueSize)});
  setCaches(op, sizes);
  if (op.find(3) != nullptr) {
    op.setShape({sizes.batch, sizes.heads, sizes.queries, sizes.keys}, 3);
  }
}

void projectAndAttend(const Operands& op) {
  const AttentionSizes sizes = attentionSizesOf(op);
  op.setShape({sizes.batch, sizes.queries, times(sizes.heads, sizes.valueSize)});
  op.setShape({2, sizes.batch, sizes.heads, sizes.capacity, sizes.headSize}, 1);
}

/// Its result has the type of its bias.
void projectQuantisedAndAttend(const Operands& op) {
  op.copyType(2);
  op.copyType(2, 1);
  projectAndAttend(op);
}

/// In place of a cache, each head keeps the sum of its keys times their values.
void attendLinearly(const Operands& op) {
  const AttentionSizes sizes = attentionSizesOf(op);
  op.setShape(
      {sizes.batch, sizes.queries, times(std::max(sizes.heads, sizes.kvHeads), sizes.valueSize)});
  op.setShape({sizes.batch, sizes.kvHeads, sizes.headSize, sizes.valueSize}, 1);
}

void relativePositions(const Operands& op) {
  op.setShape({1, op.shape(0, 2)[1], op.scalar(1), op.scalar(2)});
}

AttentionSizes attentionSizesOf(const Inputs& op) {
  const std::string& name = op.node().op;
  if (name == "com.microsoft.Attention" || name == "com.microsoft.QAttention") {
    return projectedSizes(op, name == "com.microsoft.Attention" ? 4 : 8);
  }
  if (name == "com.microsoft.MultiHeadAttention") {
    return multiHeadSizes(op, 6);
  }
  if (name == "com.microsoft.DecoderMaskedMultiHeadAttention") {
    return multiHeadSizes(op, 5);
  }
  if (name == "com.microsoft.GroupQueryAttention") {
    return groupedSizes(op);
  }
  return afterCache(plainSizes(op), name == "Attention" ? cachedIn(op, 4) : 0);
}

} // namespace vcost::model::shapes
