#include "networks.hpp"

#include <fmt/core.h>

#include <numbers>
#include <utility>

namespace vcost::networks {
namespace {

constexpr std::int64_t kHidden = 768;
constexpr std::int64_t kHeads = 12;
constexpr std::int64_t kHeadWidth = kHidden / kHeads;
constexpr float kRootOfHeadWidth = 8;
constexpr std::int64_t kIntermediate = 3072;
constexpr std::int64_t kVocabulary = 30522;
constexpr std::int64_t kPositions = 512;
constexpr std::int64_t kSegments = 2;

/// Adds the nodes of one module, and names them by its path as the exporter does.
class Module {
public:
  Module(Graph& graph, std::string path) : graph_(graph), path_(std::move(path)) {}

  [[nodiscard]] Graph& graph() const { return graph_; }
  [[nodiscard]] Module child(std::string_view name) const {
    return {graph_, fmt::format("{}/{}", path_, name)};
  }

  std::string operator()(const std::string& op, Names operands, Attributes attributes = {}) {
    const int earlier = uses_[op]++;
    return graph_.apply(op, std::move(operands), std::move(attributes),
                        earlier == 0 ? fmt::format("{}/{}", path_, op)
                                     : fmt::format("{}/{}_{}", path_, op, earlier));
  }

private:
  Graph& graph_;
  std::string path_;
  std::map<std::string, int> uses_;
};

/// As a list of one.
std::string lengthOf(Module& m, const std::string& x, std::int64_t axis) {
  const std::string length = m("Gather", {m("Shape", {x}), m.graph().integer(axis)});
  return m("Unsqueeze", {length, m.graph().integers({0})});
}

/// Keeps the batch and the tokens.
std::string withFeatures(Module& m, const std::string& x, Integers features) {
  const Names lengths{lengthOf(m, x, 0), lengthOf(m, x, 1),
                      m.graph().integers(std::move(features))};
  return m("Reshape", {x, m("Concat", lengths, {{"axis", 0}})});
}

std::string linear(Module m, const std::string& x, const Integers& weights) {
  return m("Add",
           {m.graph().weight({weights.back()}), m("MatMul", {x, m.graph().weight(weights)})});
}

std::string layerNorm(Module m, const std::string& x) {
  Graph& graph = m.graph();
  const Attributes lastAxis{{"axes", Integers{-1}}};
  const std::string centred = m("Sub", {x, m("ReduceMean", {x}, lastAxis)});
  const std::string variance = m("ReduceMean", {m("Pow", {centred, graph.real(2)})}, lastAxis);
  const std::string deviation = m("Sqrt", {m("Add", {variance, graph.real(1e-12F)})});
  const std::string scaled = m("Mul", {m("Div", {centred, deviation}), graph.weight({kHidden})});
  return m("Add", {scaled, graph.weight({kHidden})});
}

std::string gelu(Module m, const std::string& x) {
  Graph& graph = m.graph();
  const std::string erf = m("Erf", {m("Div", {x, graph.real(std::numbers::sqrt2_v<float>)})});
  return m("Mul", {m("Mul", {x, m("Add", {erf, graph.real(1)})}), graph.real(0.5F)});
}

std::string embeddings(Module m, const std::string& ids, const std::string& segmentIds) {
  Graph& graph = m.graph();
  const std::string tokens = m("Gather", {m("Shape", {ids}), graph.integer(1)});
  const std::string positions = m("Range", {graph.integer(0), tokens, graph.integer(1)});
  const auto lookUp = [&](std::int64_t rows, const std::string& indices) {
    return m("Gather", {graph.weight({rows, kHidden}), indices});
  };
  const std::string words = m("Add", {lookUp(kVocabulary, ids), lookUp(kSegments, segmentIds)});
  return layerNorm(m.child("norm"), m("Add", {words, lookUp(kPositions, positions)}));
}

/// What is added to the scores: zero for a token, and very low for padding.
std::string maskPenalty(Module m, const std::string& mask) {
  Graph& graph = m.graph();
  const std::string kept = m("Cast", {m("Unsqueeze", {mask, graph.integers({1, 2})})},
                             {{"to", static_cast<std::int64_t>(Element::Float)}});
  return m("Mul", {m("Sub", {graph.real(1), kept}), graph.real(-10000)});
}

std::string attention(Module m, const std::string& x, const std::string& penalty) {
  const Attributes swapTokensAndHeads{{"perm", Integers{0, 2, 1, 3}}};
  const auto heads = [&](std::string_view name, const Attributes& order) {
    const std::string projected = linear(m.child(name), x, {kHidden, kHidden});
    return m("Transpose", {withFeatures(m, projected, {kHeads, kHeadWidth})}, order);
  };
  std::string scores = m("MatMul", {heads("query", swapTokensAndHeads),
                                    heads("key", {{"perm", Integers{0, 2, 3, 1}}})});
  scores = m("Add", {m("Div", {scores, m.graph().real(kRootOfHeadWidth)}), penalty});
  const std::string mixed =
      m("MatMul", {m("Softmax", {scores}, {{"axis", -1}}), heads("value", swapTokensAndHeads)});
  const std::string joined =
      withFeatures(m, m("Transpose", {mixed}, swapTokensAndHeads), {kHidden});
  return linear(m.child("output"), joined, {kHidden, kHidden});
}

std::string encoderLayer(Module m, const std::string& x, const std::string& penalty) {
  const std::string attended =
      layerNorm(m.child("norm1"), m("Add", {attention(m.child("attention"), x, penalty), x}));
  const std::string wide =
      gelu(m.child("gelu"), linear(m.child("up"), attended, {kHidden, kIntermediate}));
  const std::string narrow = linear(m.child("down"), wide, {kIntermediate, kHidden});
  return layerNorm(m.child("norm2"), m("Add", {narrow, attended}));
}

} // namespace

Model bertBase(int layers) {
  // From opset 17 on, the exporter writes a layer norm as one node.
  Model network{.graph = {.name = "bert"}, .opset = 14};
  const auto perToken = [&](const char* name) {
    return network.graph.input(name, {"batch", "tokens"}, Element::Int64);
  };
  const std::string ids = perToken("input_ids");
  const Module root(network.graph, "");
  const std::string penalty = maskPenalty(root.child("mask"), perToken("attention_mask"));
  std::string x = embeddings(root.child("embeddings"), ids, perToken("token_type_ids"));
  for (int layer = 0; layer < layers; ++layer) {
    x = encoderLayer(root.child(fmt::format("layer.{}", layer)), x, penalty);
  }
  network.graph.outputs = {x};
  return network;
}

} // namespace vcost::networks
