// Attention over a cache of keys and values, or over a compressed one.

#include "frontends/transformer/writer.hpp"
#include "work/attributes.hpp"

#include <algorithm>

namespace vcost::model::transformer {
namespace {

TensorId byHead(Writer& w, TensorId x, Count heads, Count positions) {
  return w.swapHeads(w.reshape(x, {w.pass.batch, positions, heads, w.g.shapeOf(x).back() / heads}));
}

TensorId byToken(Writer& w, TensorId heads) {
  return w.reshape(w.swapHeads(heads), {w.tokens, w.g[heads].elements() / w.tokens});
}

TensorId rotated(Writer& w, const std::string& name, TensorId x) {
  return w.layer(name + "_rotary", "RotaryEmbedding", [&] { return w.g.apply("rotary", {x}); });
}

/// The shapes of a cache that holds at most `window` positions, and of what a pass reads of it.
std::pair<Shape, Shape> cacheShapes(const Writer& w, Count heads, Count size, Count window) {
  const auto [kept, read] = cacheLengths(w.pass, window);
  return {Writer::shapeOf({w.pass.batch, heads, kept, size}),
          Writer::shapeOf({w.pass.batch, heads, read, size})};
}

TensorId cached(Writer& w, TensorId fresh, Count window = 0) {
  if (w.pass.trains) {
    return fresh;
  }
  const auto [whole, read] = cacheShapes(w, w.g.shapeOf(fresh)[1], w.g.shapeOf(fresh)[3], window);
  return w.g.append(w.g.state(whole, w.pass.cache), fresh, 2, read[2]);
}

/// Queries or keys, after their norm and their rotary embedding.
TensorId normedAndRotated(Writer& w, const std::string& name, TensorId x, const Attention& a) {
  if (a.headNorm == HeadNorm::Plain) {
    x = w.layer(name + "_norm", "RMSNormalization", [&] { return w.g.rmsNorm(x); });
  } else if (a.headNorm == HeadNorm::AllHeads) {
    x = w.norm(name + "_norm", x, {w.g.shapeOf(x)[1], 1, a.headSize});
  } else if (a.headNorm == HeadNorm::EachHead) {
    x = w.norm(name + "_norm", x);
  }
  return a.rotates ? rotated(w, name, x) : x;
}

/// The indexer of sparse attention scores every key for each query, and picks the top k. It is
/// replicated on every device.
void selectKeys(Writer& w, TensorId x, TensorId compressedQueries, const Attention& a) {
  const TensorId queries = w.layer("indexer_q", "MatMul", [&] {
    const TensorId all =
        w.project(compressedQueries, {"indexQ", a.indexHeads * a.indexSize, false, true});
    return w.g.apply("rotary", {byHead(w, all, a.indexHeads, w.pass.tokens)});
  });
  const TensorId keys = w.layer("indexer_k", "MatMul", [&] {
    const TensorId plain = w.project(x, {"indexK", a.indexSize, false, true});
    const TensorId normed = w.g.layerNorm(plain, w.weight({a.indexSize}), w.weight({a.indexSize}));
    return w.g.apply("rotary", {byHead(w, normed, 1, w.pass.tokens)});
  });
  const TensorId factors = w.linear("indexer_weights", x, {"", a.indexHeads, false, true});
  // Summing the heads' scores is as much work as values of one element.
  const TensorId scored = w.layer("indexer_scores", "Attention", [&] {
    return w.g.apply("latent_attention", {queries, cached(w, keys)}, {{"latent", 1}});
  });
  w.layer("indexer_top_k", "TopK", [&] {
    const Attributes each{{"shape", listOf(Writer::shapeOf({w.tokens, w.pass.context}))}};
    return w.g.reduce("argmax", w.g.barrier(w.g.apply("derived", {scored, factors}, each)), {1});
  });
}

/// In prefill, the cache is expanded into each head's keys and values.
TensorId attendExpanded(Writer& w, TensorId queries, TensorId cache, const Attention& a) {
  const Count context = w.pass.context;
  const TensorId latent =
      w.g.cast(w.reshape(w.part(cache, 0, a.latentRank), {w.pass.batch * context, a.latentRank}),
               w.model->element);
  const auto expanded = [&](Count size) {
    return byHead(w, w.project(latent, {"kvB", a.heads * size}), a.heads, context);
  };
  const Shape withRope = Writer::shapeOf({w.pass.batch, a.heads, context, a.headSize + a.ropeSize});
  const TensorId keys = w.g.apply("pad", {expanded(a.headSize)}, {{"shape", listOf(withRope)}});
  return w.g.attention(queries, keys, expanded(a.valueSize), {.causal = true});
}

/// In decode, the same matrices are absorbed into the queries and the results instead.
TensorId attendAbsorbed(Writer& w, TensorId queries, TensorId fresh, const Attention& a) {
  const auto eachHeadTimes = [&](TensorId x, Count columns) {
    auto [weights, attributes] =
        w.matrices("kvB", Writer::shapeOf({a.heads, w.g.shapeOf(x).back(), columns}));
    attributes.insert({{"whole", 1}, {"to", attributeOf(w.model->element)}});
    return w.g.apply("matmul", {x, weights}, std::move(attributes));
  };
  const Shape withRope =
      Writer::shapeOf({w.pass.batch, a.heads, w.pass.tokens, a.latentRank + a.ropeSize});
  const TensorId absorbed =
      w.g.apply("pad", {eachHeadTimes(w.part(queries, 0, a.headSize), a.latentRank)},
                {{"shape", listOf(withRope)}, {"view", 1}});
  const TensorId summed = w.g.apply("latent_attention", {absorbed, cached(w, fresh)},
                                    {{"latent", integerOf(a.latentRank.value())},
                                     {"selected", integerOf(a.selectedKeys.value())}});
  return eachHeadTimes(summed, a.valueSize);
}

} // namespace

CacheLengths cacheLengths(const DecoderPass& pass, Count window) {
  const Count kept = window == 0 ? pass.capacity : min(window, pass.capacity);
  return {kept, min(pass.context, kept + pass.tokens)};
}

bool onlyCachesGrow(const Architecture& model) {
  return std::ranges::none_of(model.blocks, [](const Block& block) {
    const Attention& a = block.attention;
    return a.isChunked || a.borrowsCache || a.indexHeads != 0;
  });
}

TensorId writeAttention(Writer& w, TensorId x, const Attention& a) {
  const auto headsOf = [&](const std::string& role, Count heads, Count size) {
    return w.layer(role + "_proj", "MatMul", [&] {
      return byHead(w, w.project(x, {role, heads * size, a.biasesInputs}), heads, w.pass.tokens);
    });
  };
  const TensorId queries = normedAndRotated(w, "q", headsOf("q", a.heads, a.headSize), a);
  TensorId keys = queries;
  TensorId values = queries;
  if (!a.borrowsCache) {
    values = headsOf("k", a.kvHeads, a.headSize);
    keys = normedAndRotated(w, "k", values, a);
    values = a.keysAreValues ? values : headsOf("v", a.kvHeads, a.valueSize);
  }
  TensorId result = w.layer("attention", "Attention", [&] {
    const auto all = [&](TensorId fresh, Count size) {
      const Shape read = cacheShapes(w, a.kvHeads, size, a.window).second;
      return a.borrowsCache ? w.g.apply("bitcast", {fresh}, {{"shape", listOf(read)}})
                            : cached(w, fresh, a.window);
    };
    // A query in a chunk sees half of it on average.
    const Count seen = a.isChunked && w.pass.context > a.window ? ceilDiv(a.window, 2) : a.window;
    const TensorId allKeys = all(keys, a.headSize);
    return byToken(w,
                   w.g.attention(queries, allKeys, all(values, a.valueSize), {true, seen.value()}));
  });
  if (a.gatesOutput) {
    const TensorId gate = w.linear("gate_proj", x, {"q", a.heads * a.valueSize, a.biasesInputs});
    result = w.layer("gating", "Mul",
                     [&] { return w.g.map("multiply", {result, w.g.map("sigmoid", {gate})}); });
  }
  return w.linear("o_proj", result, {"o", w.model->hiddenSize, a.biasesOutput});
}

TensorId writeLatentAttention(Writer& w, TensorId x, const Attention& a) {
  const bool compresses = a.queryRank != 0;
  const TensorId source =
      compresses ? w.norm("q_a_layernorm",
                          w.linear("q_a_proj", x, {"qA", a.queryRank, a.biasesInputs, true}))
                 : x;
  const TensorId queries =
      rotated(w, "q", w.layer(compresses ? "q_b_proj" : "q_proj", "MatMul", [&] {
        return byHead(
            w, w.project(source, {compresses ? "qB" : "q", a.heads * (a.headSize + a.ropeSize)}),
            a.heads, w.pass.tokens);
      }));
  const TensorId both =
      w.linear("kv_a_proj", x, {"kvA", a.latentRank + a.ropeSize, a.biasesInputs, true});
  const TensorId fresh = w.layer("kv_a_layernorm", "RMSNormalization", [&] {
    const TensorId normed = w.g.rmsNorm(w.part(both, 0, a.latentRank), w.weight({a.latentRank}));
    return byHead(w, w.g.concat({normed, w.part(both, a.latentRank, a.ropeSize)}, 1), 1,
                  w.pass.tokens);
  });
  if (a.indexHeads != 0) {
    selectKeys(w, x, source, a);
  }
  const bool absorbs =
      w.pass.tokens == 1 || (a.selectedKeys != 0 && w.pass.context > a.selectedKeys);
  const TensorId result = w.layer("attention", "Attention", [&] {
    return byToken(w, absorbs ? attendAbsorbed(w, queries, fresh, a)
                              : attendExpanded(w, queries, cached(w, fresh), a));
  });
  return w.linear("o_proj", result, {"o", w.model->hiddenSize, a.biasesOutput});
}

} // namespace vcost::model::transformer
