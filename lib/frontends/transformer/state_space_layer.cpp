// A gated delta-rule layer, or one of Mamba 2, whose C, B and x are the queries, keys and values.

#include "frontends/transformer/writer.hpp"

namespace vcost::model::transformer {

TensorId writeStateSpace(Writer& w, TensorId x, const StateSpace& s, Mixer rule) {
  const bool isDelta = rule == Mixer::Delta;
  const Count batch = w.pass.batch;
  const Count ofKeys = s.keyHeads * s.stateSize;
  const Count ofValues = s.heads * s.headSize;
  const auto bySequence = [&](TensorId all) {
    return w.reshape(all, {batch, w.pass.tokens, w.g.shapeOf(all).back()});
  };
  const auto projected = [&](std::string_view name, std::string_view role, Count columns,
                             bool isWhole = false) {
    return w.layer(name, "MatMul",
                   [&] { return bySequence(w.project(x, {role, columns, s.biased, isWhole})); });
  };
  // Under tensor parallelism, every device makes a lone head of queries and keys for itself.
  const bool keysAreApart = s.keyHeads == 1 && w.pass.devices != 1;
  const TensorId mixed =
      projected("in_proj_qkv", "stateIn", (keysAreApart ? 0 : 2 * ofKeys) + ofValues);
  const TensorId gate = projected("in_proj_z", "stateGate", ofValues);
  const TensorId decay = projected("in_proj_a", "stateDecay", s.heads);
  const std::optional<TensorId> strength =
      isDelta ? std::optional(projected("in_proj_b", "stateDecay", s.heads)) : std::nullopt;
  const auto convolved = [&](std::string_view name, TensorId all) {
    const Count channels = w.g.shapeOf(all).back();
    return w.layer(name, "CausalConv", [&] {
      const TensorId filters = w.weight({channels, s.convWidth});
      const TensorId last =
          w.g.state(Writer::shapeOf({batch, max(1, s.convWidth - 1), channels}), w.model->element);
      return w.g.apply(
          "causal_conv",
          {all, filters, last, s.biasesConv ? std::optional(w.weight({channels})) : std::nullopt});
    });
  };
  const TensorId filtered = convolved("conv1d", mixed);
  const TensorId keys =
      keysAreApart ? convolved("conv1d_qk", projected("in_proj_qk", "stateIn", 2 * ofKeys, true))
                   : filtered;
  const TensorId read = w.layer("recurrence", "StateSpace", [&] {
    const auto heads = [&](TensorId all, Count start, Count count, Count size) {
      return w.reshape(w.part(all, start, count * size), {batch, w.pass.tokens, count, size});
    };
    const TensorId state =
        w.g.state(Writer::shapeOf({batch, s.heads, s.stateSize, s.headSize}), s.state);
    return w.g.apply("state_space",
                     {heads(keys, 0, s.keyHeads, s.stateSize),
                      heads(keys, ofKeys, s.keyHeads, s.stateSize),
                      heads(filtered, keysAreApart ? 0 : 2 * ofKeys, s.heads, s.headSize), state,
                      decay, strength},
                     {{"rule", isDelta ? "delta" : "mamba2"}});
  });
  // Each head has a rate of decay and a bias of its step, and in Mamba 2 a factor for its input.
  w.otherWeights += (isDelta ? 2 : 3) * s.heads;
  const TensorId normed =
      isDelta ? w.norm("gated_norm", read) : w.norm("gated_norm", read, {s.heads, s.headSize});
  const TensorId gated = w.layer("gating", "Mul", [&] {
    const TensorId factors = w.g.map("swish", {w.reshape(gate, {w.tokens, ofValues})});
    return w.g.map("multiply", {w.reshape(normed, {w.tokens, ofValues}), factors});
  });
  return w.linear("out_proj", gated, {"stateOut", w.model->hiddenSize, s.biased});
}

} // namespace vcost::model::transformer
