#include "support/costing.hpp"
#include "support/shell.hpp"

namespace vcost::testing {
namespace {

/// One layer of a decoder with 8 heads of 64, of which 2 have keys and values of their own.
struct DecoderSketch {
  static constexpr std::int64_t kBatch = 4;

  networks::Graph graph{};
  std::int64_t queries;
  std::int64_t past;

  std::string headsOf(const std::string& tokens, std::int64_t heads) {
    const std::string all = graph.apply("MatMul", {tokens, graph.weight({512, heads * 64})});
    const std::string apart =
        graph.apply("Reshape", {all, graph.integers({kBatch, queries, heads, 64})});
    return graph.apply("Transpose", {apart}, {{"perm", networks::Integers{0, 2, 1, 3}}});
  }

  std::string cached(const std::string& name, const std::string& tokens) {
    const std::string present = graph.apply(
        "Concat", {graph.input(name, {kBatch, 2, past, 64}), headsOf(tokens, 2)}, {{"axis", 2}});
    graph.outputs.push_back(present);
    const std::int64_t keys = past + queries;
    const std::string repeated =
        graph.apply("Expand", {graph.apply("Unsqueeze", {present, graph.integers({2})}),
                               graph.integers({kBatch, 2, 4, keys, 64})});
    return graph.apply("Reshape", {repeated, graph.integers({kBatch, 8, keys, 64})});
  }

  networks::Graph build(bool scalesScores) && {
    const std::string tokens = graph.input("tokens", {kBatch, queries, 512});
    std::string query = headsOf(tokens, 8);
    const std::string keys = graph.apply("Transpose", {cached("keys", tokens)},
                                         {{"perm", networks::Integers{0, 1, 3, 2}}});
    const std::string values = cached("values", tokens);
    query = scalesScores ? query : graph.apply("Mul", {query, graph.real(0.125F)});
    std::string scores = graph.apply("MatMul", {query, keys});
    scores = scalesScores ? graph.apply("Div", {scores, graph.real(8)}) : scores;
    graph.outputs.push_back(graph.apply("MatMul", {graph.apply("Softmax", {scores}), values}));
    return graph;
  }
};

const model::Layer& attentionIn(const model::NetworkCost& cost) {
  const auto found = std::ranges::find_if(cost.layers, [](const model::Layer& layer) {
    return layer.plan.starts_with("gpu::Attention");
  });
  REQUIRE(found != cost.layers.end());
  return *found;
}

TEST_CASE("Attention is one kernel, wherever its scale stands", "[passes]") {
  const auto cost = [](bool scalesScores) {
    return gpuCostOf(DecoderSketch{.queries = 1, .past = 1023}.build(scalesScores),
                     {.element = vcost::Element::F16});
  };
  CHECK(contains(attentionIn(cost(true)).plan,
                 "batch=4 queries=1 keys=1024 heads=8 kvHeads=2 headSize=64"));
  CHECK(attentionIn(cost(true)).partOf == "Attention");
  CHECK(cost(true).seconds() == Approx(cost(false).seconds()).epsilon(0.01));
  CHECK(cost(true).macs() == (4 * 512 * (8 + 2 + 2) * 64) + (2 * 4 * 8 * 1024 * 64));
}

TEST_CASE("A cache grows in place", "[passes]") {
  const auto cost = [](std::int64_t past) {
    return gpuCostOf(DecoderSketch{.queries = 1, .past = past}.build(true),
                     {.element = vcost::Element::F16});
  };
  const model::NetworkCost brief = cost(127);
  const model::NetworkCost lengthy = cost(32767);
  CHECK(lengthy.memory.cache == 2 * 4 * 2 * 32768 * 64 * 2);
  CHECK(lengthy.memory.activations == brief.memory.activations);
  // Nothing but attention touches the past.
  CHECK(lengthy.cycles() - attentionIn(lengthy).cycles() ==
        brief.cycles() - attentionIn(brief).cycles());
}

TEST_CASE("Attention stores no scores", "[passes]") {
  const model::NetworkCost cost = gpuCostOf(DecoderSketch{.queries = 8192, .past = 1}.build(true),
                                            {.element = vcost::Element::F16});
  constexpr std::uint64_t kScoreBytes = 4ULL * 8 * 8192 * 8193 * 2;
  CHECK(cost.memory.total() < kScoreBytes / 10);
}

TEST_CASE("A softmax whose result is needed elsewhere is no attention", "[passes]") {
  networks::Graph graph;
  const std::string x = graph.input("x", {2, 64, 64});
  const std::string weights = graph.apply("Softmax", {graph.apply("MatMul", {x, x})});
  graph.outputs = {graph.apply("MatMul", {weights, x})};
  CHECK(kernelsOf(gpuCostOf(graph, {.element = vcost::Element::F16})) ==
        std::vector<std::string>{"gpu::Attention<f16>"});
  graph.outputs.push_back(weights);
  CHECK(kernelsOf(gpuCostOf(graph)).size() == 3);
}

} // namespace
} // namespace vcost::testing
