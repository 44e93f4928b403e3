#include "frontends/transformer/decoder.hpp"

#include "vcost/work/graph.hpp"
#include "work/kinds/kinds.hpp"

#include <algorithm>

namespace vcost::model::transformer {
namespace {

/// Writes the operations as the model's own code has them, and leaves fusing them to the passes.
/// Its activations are [tokens of the whole batch, features].
class DecoderWriter {
public:
  DecoderWriter(const Architecture& model, const DecoderPass& pass)
      : model_(&model), traits_(&model.traits), pass_(pass), tokens_(pass.batch * pass.tokens) {}

  Network write() && {
    const Count size = model_->hiddenSize;
    const TensorId table = weight({model_->vocabulary, size});
    TensorId hidden = embed("embed_tokens", table);
    if (traits_->learnsPositions) {
      hidden =
          sum("add_positions", hidden, embed("embed_positions", weight({model_->positions, size})));
    }
    hidden = norm("norm", blocks(hidden), size);
    // Choosing a token from the logits is part of the runtime's time for a step.
    g_.output(layer("lm_head", "MatMul", [&] {
      const TensorId last =
          g_.apply("slice", {reshape(hidden, {pass_.batch, pass_.tokens, size})},
                   {{"shape", listOf(shapeOf({pass_.batch, 1, size}))}, {"view", 1}});
      return g_.matmul(reshape(last, {pass_.batch, size}),
                       traits_->tiesEmbeddings ? g_.transpose(table, {1, 0})
                                               : weight({size, model_->vocabulary}));
    }));
    Network network = std::move(g_).network();
    network.warnings = model_->warnings;
    return network;
  }

private:
  using Extents = std::initializer_list<Count>;

  static Shape shapeOf(Extents extents) {
    Shape shape;
    std::ranges::transform(extents, std::back_inserter(shape), &Count::value);
    return shape;
  }

  TensorId weight(Extents extents) { return g_.weight(shapeOf(extents), model_->element); }
  TensorId reshape(TensorId x, Extents extents) { return g_.reshape(x, shapeOf(extents)); }

  template <typename Body> TensorId layer(std::string_view name, std::string_view op, Body body) {
    g_.named(name).beginLayer(op);
    const TensorId result = body();
    g_.end();
    return result;
  }

  template <typename Body> TensorId module(std::string_view name, Body body) {
    g_.beginModule(name);
    const TensorId result = body();
    g_.end();
    return result;
  }

  TensorId embed(std::string_view name, TensorId table) {
    return layer(name, "Gather",
                 [&] { return g_.gather(table, g_.input(shapeOf({tokens_}), Element::S32)); });
  }

  TensorId sum(std::string_view name, TensorId a, TensorId b) {
    return layer(name, "Add", [&] { return g_.map("add", {a, b}); });
  }

  TensorId norm(std::string_view name, TensorId x, Count columns) {
    if (traits_->norm == work::Rows::Kind::LayerNorm) {
      return layer(name, "LayerNormalization",
                   [&] { return g_.layerNorm(x, weight({columns}), weight({columns})); });
    }
    return layer(name, "RMSNormalization", [&] { return g_.rmsNorm(x, weight({columns})); });
  }

  /// [..., k, n], as it is stored.
  TensorId matrices(Shape shape) {
    const std::optional<Quantisation>& stored = model_->quantisation;
    const TensorId values = g_.weight(shape, stored ? stored->weights : model_->element);
    if (!stored || stored->groupSize == 0) {
      return values;
    }
    shape.rbegin()[1] = ceilDiv(shape.rbegin()[1], stored->groupSize).value();
    TensorIds parts{values, g_.weight(shape, Element::F16)};
    if (stored->hasZeroPoints) {
      parts.emplace_back(g_.weight(shape, stored->weights));
    }
    return g_.apply("dequantise", std::move(parts), {{"to", attributeOf(model_->element)}});
  }

  /// With `routes`, it is that of the experts.
  TensorId project(TensorId x, Count n, bool biased, std::optional<TensorId> routes = {}) {
    const Count k = g_.shapeOf(x).back();
    Attributes attributes;
    const std::optional<Quantisation>& stored = model_->quantisation;
    if (stored && stored->quantisesActivations) {
      attributes.emplace("multiplies", attributeOf(stored->weights));
    } else if (stored && !routes && bitsOf(stored->weights) > bitsOf(model_->element)) {
      attributes = {{"multiplies", attributeOf(model_->element)},
                    {"to", attributeOf(model_->element)}};
    }
    if (routes) {
      const Count experts = model_->experts.count;
      const TensorId all = matrices(shapeOf({experts, k, n}));
      return g_.apply("expert_matmul",
                      {x, all, routes, biased ? std::optional(weight({experts, n})) : std::nullopt},
                      std::move(attributes));
    }
    const TensorId product =
        g_.apply("matmul", {x, matrices(shapeOf({k, n}))}, std::move(attributes));
    return biased ? g_.map("add", {product, weight({n})}) : product;
  }

  /// Kernels find the heads of [batch, tokens, heads, size] where they lie.
  TensorId swapHeads(TensorId x) {
    return g_.apply("transpose", {x}, {{"order", Axes{0, 2, 1, 3}}, {"view", 1}});
  }

  /// Queries, keys or values, as attention takes them.
  TensorId headsOf(const std::string& part, TensorId input, Count heads) {
    TensorId x = layer(part + "_proj", "MatMul", [&] {
      return swapHeads(reshape(project(input, heads * model_->headSize, traits_->biasesQkv),
                               {pass_.batch, pass_.tokens, heads, model_->headSize}));
    });
    if (part != "v" && traits_->normsQueriesAndKeys) {
      x = norm(part + "_norm", x, model_->headSize);
    }
    if (part != "v" && !traits_->learnsPositions) {
      x = layer(part + "_rotary", "RotaryEmbedding", [&] { return g_.apply("rotary", {x}); });
    }
    return x;
  }

  TensorId attention(TensorId input, Count window) {
    const Architecture& m = *model_;
    const TensorId queries = headsOf("q", input, m.heads);
    const TensorId keys = headsOf("k", input, m.kvHeads);
    const TensorId values = headsOf("v", input, m.kvHeads);
    const auto cached = [&](TensorId fresh) {
      const Count kept = window == 0 ? pass_.capacity : min(window, pass_.capacity);
      return g_.append(g_.state(shapeOf({pass_.batch, m.kvHeads, kept, m.headSize}), pass_.cache),
                       fresh, 2, min(pass_.context, kept + pass_.tokens).value());
    };
    const TensorId heads = layer("attention", "Attention", [&] {
      const TensorId allKeys = cached(keys);
      const TensorId all = g_.attention(queries, allKeys, cached(values), {true, window.value()});
      return reshape(swapHeads(all), {tokens_, m.heads * m.headSize});
    });
    return layer("o_proj", "MatMul",
                 [&] { return project(heads, m.hiddenSize, traits_->biasesOutput); });
  }

  TensorId feedForward(TensorId input, Count inner, std::optional<TensorId> routes = {}) {
    const bool biased = traits_->biasesFeedForward;
    const auto widened = [&](std::string_view name) {
      return layer(name, "MatMul", [&] { return project(input, inner, biased, routes); });
    };
    const TensorId first = widened(traits_->gatesFeedForward ? "gate_proj" : "up_proj");
    TensorId active = layer("act", "Activation",
                            [&] { return g_.map(kinds::nameOf(model_->activation), {first}); });
    if (traits_->gatesFeedForward) {
      const TensorId up = widened("up_proj");
      active = layer("gating", "Mul", [&] { return g_.map("multiply", {active, up}); });
    }
    return layer("down_proj", "MatMul", [&] {
      const TensorId rows = project(active, model_->hiddenSize, biased, routes);
      return routes ? g_.apply("combine", {rows, routes}) : rows;
    });
  }

  TensorId mixture(TensorId input) {
    const Experts& experts = model_->experts;
    const TensorId scores = layer("router", "MatMul", [&] {
      return g_.matmul(input, weight({model_->hiddenSize, experts.count}));
    });
    const TensorId routes = layer("top_k", "Softmax", [&] {
      return g_.apply("route", {scores}, {{"k", integerOf(experts.perToken.value())}});
    });
    const TensorId rows =
        layer("dispatch", "Gather", [&] { return g_.apply("dispatch", {input, routes}); });
    const TensorId mixed =
        module("experts", [&] { return feedForward(rows, experts.innerSize, routes); });
    if (experts.sharedInnerSize == 0) {
      return mixed;
    }
    return sum("add_shared", mixed, module("shared_expert", [&] {
                 return feedForward(input, experts.sharedInnerSize);
               }));
  }

  template <typename Body> TensorId residual(std::string_view name, TensorId stream, Body body) {
    const Count size = model_->hiddenSize;
    return module(name, [&] {
      const TensorId result = body(norm("norm", stream, size));
      return sum("residual", stream,
                 traits_->normsOutputs ? norm("output_norm", result, size) : result);
    });
  }

  TensorId blocks(TensorId hidden) {
    const std::vector<Block>& all = model_->blocks;
    for (auto block = all.begin(); block != all.end(); ++block) {
      const auto differs = [&](const Block& other) { return other != *block; };
      const auto from = pass_.keepsOrder && block != all.begin() ? block - 1 : all.begin();
      if (!std::all_of(from, block, differs)) {
        continue;
      }
      const auto end = pass_.keepsOrder ? std::find_if(block, all.end(), differs) : all.end();
      hidden = g_.named("layers")
                   .beginLoop(Count(std::count(block, end, *block)).value(), {hidden},
                              Count(block - all.begin()).value())
                   .front();
      hidden =
          residual("self_attn", hidden, [&](TensorId x) { return attention(x, block->window); });
      hidden = residual("mlp", hidden, [&](TensorId x) {
        return block->hasExperts ? mixture(x) : feedForward(x, model_->innerSize);
      });
      g_.end({hidden});
    }
    return hidden;
  }

  const Architecture* model_;
  const Traits* traits_;
  DecoderPass pass_;
  Count tokens_; ///< Of the whole batch.
  Graph g_;
};

} // namespace

Network decoderGraph(const Architecture& model, const DecoderPass& pass) {
  return DecoderWriter(model, pass).write();
}

} // namespace vcost::model::transformer
