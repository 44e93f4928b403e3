// A feed-forward layer, or a mixture of them.

#include "frontends/transformer/writer.hpp"
#include "work/attributes.hpp"

#include <numeric>

namespace vcost::model::transformer {
namespace {

struct Roles {
  std::string_view gate;
  std::string_view up;
  std::string_view down;
};

TensorId dense(Writer& w, TensorId x, const FeedForward& f, const Roles& roles) {
  const TensorId first = w.linear(f.gated ? "gate_proj" : "up_proj", x,
                                  {f.gated ? roles.gate : roles.up, f.size, f.biased});
  TensorId active = w.layer("act", "Activation", [&] { return w.g.map(f.activation, {first}); });
  if (f.gated) {
    const TensorId up = w.linear("up_proj", x, {roles.up, f.size, f.biased});
    active = w.layer("gating", "Mul", [&] { return w.g.map("multiply", {active, up}); });
  }
  return w.linear("down_proj", active, {roles.down, w.model->hiddenSize, f.biased});
}

/// With both expert and tensor parallelism, each slice of an expert counts as an expert of its own.
TensorId routed(Writer& w, TensorId x, TensorId scores, const FeedForward& f) {
  const bool spansReplicas = w.pass.expertDevices > w.pass.devices;
  const Count slices = w.pass.expertDevices == 1 ? 0 : w.pass.devices / w.pass.expertDevices;
  const Count experts = f.experts * max(slices, 1);
  const Count inner = ceilDiv(f.expertSize, max(slices, 1));
  if (slices > 1) {
    scores =
        w.g.apply("bitcast", {scores}, {{"shape", listOf(Writer::shapeOf({w.tokens, experts}))}});
  }
  const TensorId routes = w.g.apply(
      "route", {scores}, {{"k", integerOf((f.expertsPerToken * max(slices, 1)).value())}});
  const Count own = spansReplicas ? experts / w.pass.expertDevices : experts;
  const auto product = [&](TensorId rows, std::string_view role, Count columns) {
    auto [weights, attributes] =
        w.matrices(role, Writer::shapeOf({own, w.g.shapeOf(rows).back(), columns}));
    if (slices != 0) {
      attributes.emplace("whole", 1);
    } else if (spansReplicas) {
      attributes.emplace("experts", integerOf(experts.value()));
    }
    return w.g.apply("expert_matmul",
                     {rows, weights, routes,
                      f.biasesExperts ? std::optional(w.weight({own, columns})) : std::nullopt},
                     std::move(attributes));
  };
  const TensorId rows = w.g.apply("dispatch", {x, routes});
  TensorId active =
      w.g.map(f.activation, {product(rows, f.gated ? "expertGate" : "expertUp", inner)});
  if (f.gated) {
    active = w.g.map("multiply", {active, product(rows, "expertUp", inner)});
  }
  return w.g.apply("combine", {product(active, "expertDown", w.g.shapeOf(x).back()), routes});
}

/// Under expert parallelism over several replicas, experts get the tokens of all. Each device
/// dispatches its share of its replica's tokens, and the replica then gathers their results.
TensorId routedAcrossReplicas(Writer& w, TensorId x, TensorId scores, const FeedForward& f) {
  const Count size = w.g.shapeOf(x).back();
  const Count share = ceilDiv(w.tokens, w.pass.devices);
  const Count all = w.tokens * (w.pass.expertDevices / w.pass.devices - w.pass.idleReplicas);
  const auto as = [&](TensorId id, Count rows, Count columns, Element element) {
    return w.g.apply(
        "bitcast", {id},
        {{"shape", listOf(Writer::shapeOf({rows, columns}))}, {"to", attributeOf(element)}});
  };
  // The axis "expert" has no devices of its own: they are neighbours along the others.
  const auto among = [](Count devices) {
    Axes members(devices.value());
    std::iota(members.begin(), members.end(), 0);
    return Attributes{{"axis", "expert"}, {"members", std::move(members)}};
  };
  const auto exchanged = [&](TensorId id, const char* routing, Element element, Count rows) {
    const TensorId sent = as(id, share * f.expertsPerToken, size, element);
    Attributes attributes = among(w.pass.expertDevices);
    attributes.emplace("routing", routing);
    return as(w.g.apply("all-to-all", {sent}, std::move(attributes)), rows, size, w.model->element);
  };
  const auto scheme = w.schemes->find("expertUp");
  const bool isNarrow = scheme != w.schemes->end() && scheme->second.activations;
  const TensorId arrived = exchanged(x, "dispatch", isNarrow ? Element::F8 : w.model->element, all);
  const TensorId results = routed(w, arrived, as(scores, all, f.experts, w.model->element), f);
  const TensorId returned = exchanged(results, "combine", w.model->element, share);
  return as(w.g.apply("all-gather", {returned}, among(w.pass.devices)), w.tokens, size,
            w.model->element);
}

} // namespace

TensorId writeFeedForward(Writer& w, TensorId x, const FeedForward& f) {
  if (f.experts == 0) {
    return dense(w, x, f, {"gate", "up", "down"});
  }
  const TensorId scores = w.linear("router", x, {"", f.experts, false, true});
  const bool narrows = f.expertLatent != 0;
  const TensorId rows =
      narrows ? w.linear("latent_in", x, {"latentIn", f.expertLatent, f.biased, true}) : x;
  TensorId mixed = w.layer("experts", "Experts", [&] {
    return (w.pass.expertDevices > w.pass.devices ? routedAcrossReplicas : routed)(w, rows, scores,
                                                                                   f);
  });
  if (narrows) {
    mixed = w.linear("latent_out", mixed, {"latentOut", w.model->hiddenSize, f.biased, true});
  }
  if (f.size == 0) {
    return mixed;
  }
  TensorId shared = w.module(
      "shared_expert", [&] { return dense(w, x, f, {"sharedGate", "sharedUp", "sharedDown"}); });
  if (f.gatesShared) {
    const TensorId gate = w.linear("shared_expert_gate", x, {"", 1, false, true});
    shared = w.layer("shared_gating", "Mul",
                     [&] { return w.g.map("multiply", {shared, w.g.map("sigmoid", {gate})}); });
  }
  return w.sum("add_shared", mixed, shared);
}

} // namespace vcost::model::transformer
