// The operators of attention, which differ in how they pack heads, keys, values and the cache.

#include "frontends/onnx/shapes/attention.hpp"

#include "frontends/onnx/operators/table.hpp"
#include "frontends/onnx/shapes/folding.hpp"

#include <algorithm>
#include <cmath>

namespace vcost::model::operators {
namespace {

/// Between [batch, positions, heads, size] and [batch, heads, positions, size].
Axes headsSwapped() { return {0, 2, 1, 3}; }

/// Some columns of [batch, positions, ...] as [batch, heads, positions, size].
TensorId headsIn(const Expansion& e, TensorId x, Count heads, Count size, Count start = 0) {
  const Shape shape = e.b[x].extents(3);
  if (shape.size() == 4) {
    return x;
  }
  const TensorId columns = e.reshaped(x, {shape[0], shape[1], volumeFrom(shape, 2).value()});
  return e.viewedIn(e.b.reshape(e.viewOfPart(columns, 2, start, heads * size),
                                {shape[0], shape[1], heads.value(), size.value()}),
                    headsSwapped());
}

/// Builds one attention operation from an operator's inputs, however that packs them.
class AttentionBuilder {
public:
  explicit AttentionBuilder(const Expansion& e) : e_(&e), sizes_(shapes::attentionSizesOf(e)) {}

  /// Keys and values that are left out are packed behind the operand before them.
  void take(TensorId queries, std::optional<TensorId> keys, std::optional<TensorId> values) {
    const Count keysStart = keys ? 0 : Count(sizes_.heads) * sizes_.headSize;
    const Count valuesStart = values ? 0 : keysStart + Count(sizes_.kvHeads) * sizes_.headSize;
    queries_ = headsIn(*e_, queries, sizes_.heads, sizes_.headSize);
    keys_ = headsIn(*e_, keys.value_or(queries), sizes_.kvHeads, sizes_.headSize, keysStart);
    values_ = headsIn(*e_, values.value_or(keys.value_or(queries)), sizes_.kvHeads,
                      sizes_.valueSize, valuesStart);
  }

  void rotateIfAsked(std::optional<TensorId> cosines = {}, std::optional<TensorId> sines = {}) {
    if (e_->flag("do_rotary")) {
      queries_ = e_->b.apply("rotary", {queries_, cosines, sines});
      keys_ = e_->b.apply("rotary", {keys_, cosines, sines});
    }
  }

  /// The caches are this input and the next, or else the two halves of this one.
  void cache(std::size_t input) {
    if (!e_->has(input)) {
      return;
    }
    const TensorId past = e_->id(input);
    const Shape& shape = e_->input(input).extents(4);
    const auto half = [&](Count index) {
      return e_->reshaped(e_->viewOfPart(past, 0, index, 1), {shape.begin() + 1, shape.end()});
    };
    // Only a graph input, or a buffer with spare capacity, can be appended to in place.
    const bool growsInPlace = std::ranges::count(e_->site.network->inputs, past) != 0 ||
                              Count(sizes_.keys) <= shape[shape.size() - 2];
    const auto joined = [&](TensorId before, TensorId fresh) {
      return growsInPlace ? e_->b.append(before, fresh, 2, Count(sizes_.keys).value())
                          : e_->b.concat({before, fresh}, 2);
    };
    keys_ = joined(shape.size() == 4 ? past : half(0), keys_);
    values_ = joined(shape.size() == 4 ? e_->id(input + 1) : half(1), values_);
  }

  /// The keys beyond the longest sequence of the batch are only padding.
  void useLengths(std::size_t input) {
    const shapes::Dims* lengths = e_->has(input) ? shapes::integersOf(e_->input(input)) : nullptr;
    if (lengths != nullptr && !lengths->empty()) {
      used_ = std::clamp<std::int64_t>(std::ranges::max(*lengths), 0, sizes_.keys);
    }
  }

  /// For a causal mask that starts at the first key, where the kind's ends at the last. A window
  /// that leaves as many scores visible gives it the right time, and masked MACs still count.
  void alignCausalMask() {
    const auto queries = static_cast<double>(sizes_.queries);
    const double past = std::min(static_cast<double>(sizes_.keys) - queries, queries / 2);
    window_ = past > 0 ? shapes::wholePart(queries + past - std::sqrt(2 * past * queries)) + 1 : 0;
  }

  /// A mask or a bias of the scores. onnxruntime's masks have the batch first, and no heads.
  void mask(std::size_t input, bool startsWithBatch = false) {
    if (!e_->has(input)) {
      return;
    }
    Shape shape = e_->input(input).extents();
    if (startsWithBatch && (shape.size() == 2 || shape.size() == 3)) {
      shape.insert(shape.begin() + 1, 4 - shape.size(), 1);
    }
    masks_.push_back(e_->reshaped(e_->id(input), shape));
  }

  /// The result, and then the caches.
  [[nodiscard]] TensorIds results() const {
    const Expansion& e = *e_;
    const Count seen = used_.value_or(integerOf(e.b.shapeOf(keys_)[2]));
    TensorIds operands{queries_, e.viewOfPart(keys_, 2, 0, seen),
                       e.viewOfPart(values_, 2, 0, seen)};
    Shape scores = e.b.shapeOf(queries_);
    scores.back() = seen.value();
    for (const TensorId given : masks_) {
      Shape shape = e.b.shapeOf(given);
      if (shape.size() > 1 && shape.back() != 1) {
        shape.back() = scores.back();
      }
      if (broadcastsTo(shape, scores)) {
        operands.emplace_back(resized(given, shape));
      }
    }
    const bool isCausal = e.flag("is_causal") || e.flag("unidirectional") ||
                          e.node().op == "com.microsoft.GroupQueryAttention";
    Attributes attributes{{"causal", isCausal ? 1 : 0}};
    if (window_ > 0) {
      attributes.emplace("window", window_);
    }
    const TensorId result = e.b.apply("attention", std::move(operands), std::move(attributes));
    TensorIds all{e.resultShape().size() == 4 ? result : e.viewedIn(result, headsSwapped())};
    for (const TensorId cache : {keys_, values_}) {
      const std::size_t output = all.size();
      const bool isAsked = output < e.node().outputs.size() && e.node().outputs[output] &&
                           e.site.output(output).shape;
      all.push_back(isAsked ? std::optional(resized(cache, e.site.output(output).extents()))
                            : std::nullopt);
    }
    return all;
  }

private:
  /// A view of `x` that is cropped or padded to `shape`.
  [[nodiscard]] TensorId resized(TensorId x, const Shape& shape) const {
    Shape own = e_->b.shapeOf(x);
    if (own == shape) {
      return x;
    }
    own.insert(own.begin(), shape.size() - std::min(shape.size(), own.size()), 1);
    return e_->b.apply("pad", {e_->reshaped(x, own)}, {{"shape", listOf(shape)}, {"view", 1}});
  }

  const Expansion* e_;
  shapes::AttentionSizes sizes_;
  TensorId queries_ = 0;
  TensorId keys_ = 0;
  TensorId values_ = 0;
  std::vector<TensorId> masks_;
  std::optional<std::int64_t> used_;
  std::int64_t window_ = e_->node().integer("local_window_size", 0);
};

TensorIds attention(const Expansion& e) {
  AttentionBuilder builder(e);
  builder.take(e.id(0), e.id(1), e.id(2));
  if (e.node().op == "Attention") {
    builder.mask(3);
    builder.cache(4);
    builder.useLengths(6);
    if (e.flag("is_causal") && !e.has(4) && !e.has(6)) {
      builder.alignCausalMask();
    }
  }
  return builder.results();
}

TensorIds groupedAttention(const Expansion& e) {
  AttentionBuilder builder(e);
  builder.take(e.id(0), e.idIfAny(1), e.idIfAny(2));
  builder.rotateIfAsked(e.idIfAny(7), e.idIfAny(8));
  builder.cache(3);
  builder.mask(10);
  return builder.results();
}

/// Its bias is that of the projections before it.
Expand multiHead(std::size_t bias, std::size_t mask, std::size_t cache) {
  return [=](const Expansion& e) {
    Count start = 0;
    const auto biased = [&](std::size_t input) -> std::optional<TensorId> {
      if (!e.has(input) || !e.has(bias) || e.input(input).extents().size() != 3) {
        return e.idIfAny(input);
      }
      const Count width = e.input(input).extents().back();
      const Count first = std::exchange(start, start + width);
      const TensorId all = e.reshaped(e.id(bias), {e.input(bias).elements().value()});
      return e.b.map("add", {e.id(input), e.viewOfPart(all, 0, first, width)});
    };
    const TensorId queries = biased(0).value_or(0);
    const std::optional<TensorId> keys = biased(1);
    AttentionBuilder builder(e);
    builder.take(queries, keys, biased(2));
    builder.rotateIfAsked();
    builder.cache(cache);
    builder.mask(mask, true);
    builder.mask(mask + 1);
    return builder.results();
  };
}

/// One product gives the queries, keys and values.
TensorIds projectedAttention(const Expansion& e) {
  const bool isQuantised = e.node().op == "com.microsoft.QAttention";
  TensorId all = multiplied(e, e.id());
  if (isQuantised) {
    all = e.with("multiply", e.b.cast(all, e.site.output().element), 4);
  }
  AttentionBuilder builder(e);
  builder.take(e.with("add", all, 2), {}, {});
  builder.rotateIfAsked();
  builder.cache(isQuantised ? 8 : 4);
  builder.mask(isQuantised ? 5 : 3, true);
  if (!isQuantised) {
    builder.mask(5);
  }
  return builder.results();
}

/// The update rules without a delta term cost what Mamba 2's does, gated or not.
TensorIds linearAttention(const Expansion& e) {
  const shapes::AttentionSizes a = shapes::attentionSizesOf(e);
  const auto byHead = [&](std::size_t input, std::int64_t heads, std::int64_t size) {
    return e.b.apply("bitcast", {e.id(input)}, {{"shape", Axes{a.batch, a.queries, heads, size}}});
  };
  const bool isDelta = e.node().text("update_rule", "gated_delta").ends_with("delta");
  return {e.b.apply("state_space",
                    {byHead(0, std::max(a.heads, a.kvHeads), a.headSize),
                     byHead(1, a.kvHeads, a.headSize), byHead(2, a.kvHeads, a.valueSize)},
                    {{"rule", isDelta ? "delta" : "mamba2"}})};
}

TensorIds rotary(const Expansion& e) {
  const Shape& shape = e.input(0).extents(3);
  // In both spellings the third input is a table, with an angle for each pair of elements.
  const std::int64_t stated = e.node().integer("num_heads", 0);
  const Count guess =
      stated > 0 ? stated : shape.back() / max(1, 2 * Count(e.input(2).extents(1).back()));
  const Count heads = guess != 0 && shape.back() % guess == 0 ? guess : 1;
  const TensorId x = headsIn(e, e.id(), heads, volumeFrom(shape, 2) / heads);
  const TensorId result = e.b.apply("rotary", {x, e.id(1), e.id(2), e.idIfAny(3)});
  return {shape.size() == 4 ? result : e.viewedIn(result, headsSwapped())};
}

} // namespace

void addAttention(Table& table) {
  table.add("Attention ai.onnx.preview.FlexAttention", 3, shapes::attend, attention);
  table.add("com.microsoft.GroupQueryAttention", 1, shapes::attend, groupedAttention);
  table.add("com.microsoft.MultiHeadAttention", 1, shapes::attend, multiHead(3, 4, 6));
  table.add("com.microsoft.DecoderMaskedMultiHeadAttention", 1, shapes::attend,
            multiHead(10, 3, 5));
  table.add("com.microsoft.Attention", 2, shapes::projectAndAttend, projectedAttention);
  table.add("com.microsoft.QAttention", 5, shapes::projectQuantisedAndAttend, projectedAttention);
  table.add("LinearAttention com.microsoft.LinearAttention", 3, shapes::attendLinearly,
            linearAttention);
  table.add("RotaryEmbedding com.microsoft.RotaryEmbedding", 3, shapes::keepShape, rotary);
}

} // namespace vcost::model::operators
