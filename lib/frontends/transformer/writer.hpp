#pragma once

// What the layers of a decoder are written with. They have the operations of the model's own code,
// and leave fusing them to the passes. Activations are [tokens of the whole batch, features].

#include "frontends/transformer/decoder.hpp"
#include "vcost/work/graph.hpp"

namespace vcost::model::transformer {

struct Writer {
  using Extents = std::initializer_list<Count>;

  Writer(const Architecture& written, const DecoderPass& chosen)
      : model(&written), pass(chosen), tokens(chosen.batch * chosen.tokens),
        schemes(&written.schemes),
        g(chosen.expertDevices > chosen.devices ? Mesh{{"expert", 1}} : Mesh()) {}

  [[nodiscard]] static Shape shapeOf(Extents extents);
  TensorId weight(Extents extents) { return g.weight(shapeOf(extents), model->element); }
  TensorId reshape(TensorId x, Extents extents) { return g.reshape(x, shapeOf(extents)); }
  /// Views: a slice of the last dimension, and [batch, tokens, heads, size] with its heads second.
  TensorId part(TensorId x, Count start, Count length);
  TensorId swapHeads(TensorId x);

  template <typename Body> TensorId layer(std::string_view name, std::string_view op, Body body) {
    g.named(name).beginLayer(op);
    const TensorId result = body();
    g.end();
    return result;
  }

  template <typename Body> TensorId module(std::string_view name, Body body) {
    g.beginModule(name);
    const TensorId result = body();
    g.end();
    return result;
  }

  struct Projection {
    std::string_view role; ///< As a family's `names` have it; empty if it is never quantised.
    Count columns;
    bool biased = false;
    bool isWhole = false; ///< Whether tensor parallelism leaves it on every device.
  };
  /// [..., k, n], as it is stored, and the attributes of a product with it.
  std::pair<TensorId, Attributes> matrices(std::string_view role, Shape shape);
  TensorId project(TensorId x, const Projection& projection);

  /// Each of these is a layer.
  TensorId linear(std::string_view name, TensorId x, const Projection& projection);
  TensorId sum(std::string_view name, TensorId a, TensorId b);
  /// Over the last dimension, with a scale of that size or of this shape.
  TensorId norm(std::string_view name, TensorId x, Extents scale = {});

  const Architecture* model;
  DecoderPass pass;
  Count tokens; ///< Of the whole batch.
  const Schemes* schemes;
  /// Parameters that no operation reads. They hang on the next norm's scale, to count in memory.
  Count otherWeights = 0;
  Graph g;
};

[[nodiscard]] TensorId writeAttention(Writer& w, TensorId x, const Attention& a);
[[nodiscard]] TensorId writeLatentAttention(Writer& w, TensorId x, const Attention& a);
[[nodiscard]] TensorId writeStateSpace(Writer& w, TensorId x, const StateSpace& s, Mixer rule);
[[nodiscard]] TensorId writeFeedForward(Writer& w, TensorId x, const FeedForward& f);

} // namespace vcost::model::transformer
