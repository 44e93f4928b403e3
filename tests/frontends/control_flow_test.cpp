#include "support/costing.hpp"
#include "support/onnx.hpp"
#include "support/shell.hpp"
#include "vcost/work/graph.hpp"

#include <algorithm>
#include <limits>

namespace vcost::testing {
namespace {

using model::Network;
using model::Shape;

/// How often nodes of this operator run, in all.
std::uint64_t runsOf(const std::vector<model::Node>& nodes, std::string_view op) {
  std::uint64_t runs = 0;
  for (const model::Node& node : nodes) {
    runs += node.is(op) ? 1 : Count(node.integer("count", 1)).value() * runsOf(node.body, op);
  }
  return runs;
}

std::uint64_t runsOf(const Network& network, std::string_view op) {
  return runsOf(network.nodes, op);
}

bool warnsOf(const Network& network, std::string_view text) {
  return network.warnings.size() == 1 && network.warnings[0].find(text) != std::string::npos;
}

/// y is relu(x) if the condition holds, and otherwise x times weights of this many rows.
networks::Node choiceOn(const std::string& condition, std::int64_t rows = 3) {
  return {
      .op = "If",
      .inputs = {condition},
      .outputs = {"y"},
      .subgraphs = {{.name = "then_branch", .nodes = {{"Relu", {"x"}, {"t"}}}, .outputs = {"t"}},
                    {.name = "else_branch",
                     .initializers = {{"w", {rows, 5}}},
                     .nodes = {{"MatMul", {"x", "w"}, {"e"}}},
                     .outputs = {"e"}}}};
}

/// A body takes "iteration", "before" and "state", and gives "after", "next" and perhaps "row".
networks::Node loopOf(networks::Names inputs, networks::Names outputs,
                      std::vector<networks::Node> nodes) {
  networks::Graph body{.name = "body",
                       .inputs = {{"iteration", {}}, {"before", {}}, {"state", {}}},
                       .initializers = {{"w", {3, 3}}},
                       .nodes = std::move(nodes),
                       .outputs = {"after", "next", "row"}};
  body.outputs.resize(outputs.size() + 1);
  if (std::ranges::none_of(body.nodes,
                           [](const auto& node) { return node.outputs[0] == "after"; })) {
    body.nodes.push_back({"Identity", {"before"}, {"after"}});
  }
  return {.op = "Loop",
          .inputs = std::move(inputs),
          .outputs = std::move(outputs),
          .subgraphs = {body}};
}

networks::Node multiplyState() { return {"MatMul", {"state", "w"}, {"next"}}; }

TEST_CASE("An If on a constant is replaced by its branch", "[frontends]") {
  const bool condition = GENERATE(false, true);
  networks::Model model = modelOf({});
  model.graph.nodes = {choiceOn(model.graph.integer(condition ? 1 : 0, networks::Element::Bool))};
  const Network network = loadBytes(model.bytes());
  REQUIRE(network.nodes.size() == 1);
  CHECK(network.nodes[0].op == (condition ? "Relu" : "MatMul"));
  CHECK(firstResult(network).name == "y");
}

TEST_CASE("An If on an input runs its costlier branch, unless the input has a value",
          "[frontends]") {
  networks::Model model = modelOf({choiceOn("flag")});
  model.graph.input("flag", {}, networks::Element::Bool);
  const Network guessed = loadBytes(model.bytes());
  CHECK(runsOf(guessed, "MatMul") == 1);
  CHECK(runsOf(guessed, "Relu") == 0);
  CHECK(firstResult(guessed).shape == Shape{2, 5});
  CHECK(warnsOf(guessed, "'else' branch, the costlier"));
  CHECK(warnsOf(guessed, R"(.values = {{"flag", {1}}})"));

  const Network told = loadBytes(model.bytes(), {.values = {{"flag", {1}}}});
  CHECK(runsOf(told, "Relu") == 1);
  CHECK(runsOf(told, "MatMul") == 0);
  CHECK(contains(model::graphText(told), "MatMul")); // It holds weights.
  CHECK(firstResult(told).shape == Shape{2, 3});
  CHECK(told.warnings.empty());
  checkRefusal(model.bytes(), "true or false", {.values = {{"flag", {2}}}});
}

TEST_CASE("A branch need not suit shapes for which it does not run", "[frontends]") {
  networks::Model model = modelOf({choiceOn("flag", 4)});
  model.graph.input("flag", {}, networks::Element::Bool);
  CHECK(warnsOf(loadBytes(model.bytes()), "'then' branch, the only one that suits"));
  checkRefusal(model.bytes(), "do not agree", {.values = {{"flag", {0}}}});
}

TEST_CASE("FlexAttention costs what its graph does to the scores", "[frontends]") {
  constexpr std::int64_t kTokens = 4096;
  constexpr const char* kFlex = "ai.onnx.preview.FlexAttention";
  const auto attending = [&](networks::Node node) {
    networks::Graph graph{.outputs = {"y"}};
    node.inputs = {graph.input("q", {2, 8, kTokens, 64}, networks::Element::Half),
                   graph.input("k", {2, 2, kTokens, 64}, networks::Element::Half),
                   graph.input("v", {2, 2, kTokens, 64}, networks::Element::Half)};
    node.outputs = {"y"};
    graph.nodes.push_back(std::move(node));
    return gpuCostOf(graph, {.runtime = "tensorrt"});
  };
  networks::Graph mod{.name = "score_mod", .inputs = {{"scores", {}}}};
  const std::string keys =
      mod.apply("Range", {mod.integer(0), mod.integer(kTokens), mod.integer(1)});
  const std::string queries = mod.apply("Unsqueeze", {keys, mod.integers({1})});
  const std::string hidden =
      mod.apply("CastLike", {mod.real(-std::numeric_limits<float>::infinity()), "scores"});
  mod.outputs = {
      mod.apply("Where", {mod.apply("GreaterOrEqual", {queries, keys}), "scores", hidden})};

  const model::NetworkCost masked = attending({kFlex, {}, {}, {}, {}, {mod}});
  const model::NetworkCost causal = attending({"Attention", {}, {}, {{"is_causal", 1}}});
  CHECK(masked.macs() == 2 * (2 * 8 * kTokens * kTokens * 64));
  CHECK(masked.seconds() == Approx(causal.seconds()));
  CHECK(masked.seconds() < 0.75 * attending({kFlex, {}, {}}).seconds());
}

TEST_CASE("A counted loop keeps one body, which runs for each iteration", "[frontends]") {
  const std::int64_t iterations = GENERATE(0, 1, 1'000'000);
  networks::Model model = modelOf({});
  model.graph.nodes = {loopOf({model.graph.integer(iterations), "", "x"}, {"last", "y"},
                              {multiplyState(), {"Relu", {"next"}, {"row"}}})};
  const Network network = loadBytes(model.bytes());
  CHECK(network.nodes.size() < 8);
  CHECK(runsOf(network, "MatMul") == Count(iterations));
  CHECK(firstResult(network).shape == Shape{Count(iterations).value(), 2, 3});
  CHECK(network.warnings.empty());
}

TEST_CASE("The iterations of nested loops multiply, up to a limit", "[frontends]") {
  const auto nested = [](std::int64_t iterations) {
    networks::Model model = modelOf({});
    const std::string count = model.graph.integer(iterations);
    model.graph.nodes = {loopOf({count, "", "x"}, {"y"},
                                {loopOf({count, "", "state"}, {"next"}, {multiplyState()})})};
    return model.bytes();
  };
  CHECK(runsOf(loadBytes(nested(300)), "MatMul") == 90'000);
  checkRefusal(nested(40'000), "more than 1000000000 iterations");
}

TEST_CASE("A loop that nothing ends is refused", "[frontends]") {
  networks::Model model = modelOf({});
  const std::string count =
      GENERATE(false, true) ? model.graph.integer(std::numeric_limits<std::int64_t>::max()) : "";
  model.graph.nodes = {loopOf({count, model.graph.integer(1, networks::Element::Bool), "x"}, {"y"},
                              {multiplyState()})};
  checkRefusal(model.bytes(), "more than 1000000000 iterations");
}

TEST_CASE("A loop whose state grows is unrolled", "[frontends]") {
  networks::Model model = modelOf({});
  model.graph.nodes = {loopOf({model.graph.integer(4), "", "x"}, {"y"},
                              {{"Concat", {"state", "x"}, {"next"}, {{"axis", 0}}}})};
  const Network network = loadBytes(model.bytes());
  CHECK(runsOf(network, "Concat") == 4);
  CHECK(firstResult(network).shape == Shape{10, 3});
}

TEST_CASE("A loop ends when its condition is known to fail", "[frontends]") {
  networks::Model model = modelOf({});
  const std::string count = GENERATE(false, true) ? model.graph.integer(100) : "";
  model.graph.nodes = {
      loopOf({count, model.graph.integer(1, networks::Element::Bool), "x"}, {"y"},
             {multiplyState(), {"Less", {"iteration", model.graph.integer(6)}, {"after"}}})};
  const Network network = loadBytes(model.bytes());
  CHECK(runsOf(network, "MatMul") == 7);
  CHECK(network.nodes.size() < 7);
  CHECK(network.warnings.empty());
}

TEST_CASE("A loop that the data may end is costed in full, or not at all", "[frontends]") {
  networks::Model model = modelOf({});
  model.graph.input("count", {}, networks::Element::Int64);
  model.graph.nodes = {loopOf({"count", model.graph.integer(1, networks::Element::Bool), "x"},
                              {"y"},
                              {multiplyState(),
                               {"ReduceMax", {"next"}, {"most"}},
                               {"Cast", {"most"}, {"after"}, {{"to", 9}}}})};
  const Network open = loadBytes(model.bytes());
  REQUIRE(open.nodes.size() == 1);
  CHECK_THAT(firstResult(open).whyUnknown,
             Catch::Matchers::EndsWith(R"(.values = {{"count", {1}}})"));

  const Network bound = loadBytes(model.bytes(), {.values = {{"count", {12}}}});
  CHECK(runsOf(bound, "MatMul") == 12);
  CHECK(warnsOf(bound, "all its 12 iterations"));
}

TEST_CASE("A Scan runs its body for each slice", "[frontends]") {
  networks::Model model = modelOf({}, {2, 7, 3});
  const networks::Graph body{
      .name = "body",
      .inputs = {{"sum", {}}, {"slice", {}}},
      .nodes = {{"Add", {"sum", "slice"}, {"next"}}, {"Relu", {"next"}, {"row"}}},
      .outputs = {"next", "row"}};
  model.graph.nodes = {{.op = "Scan",
                        .inputs = {model.graph.weight({2, 3}), "x"},
                        .outputs = {"total", "y"},
                        .attributes = {{"num_scan_inputs", 1},
                                       {"scan_input_axes", networks::Integers{1}},
                                       {"scan_output_axes", networks::Integers{-1}}},
                        .subgraphs = {body}}};
  const Network network = loadBytes(model.bytes());
  CHECK(runsOf(network, "Add") == 7);
  CHECK(firstResult(network).shape == Shape{2, 3, 7});

  // In opset 8 the 2 is a batch, whose sequences are scanned one by one.
  model.opset = 8;
  networks::Node& scan = model.graph.nodes[0];
  scan.inputs.insert(scan.inputs.begin(), "");
  scan.attributes = {{"num_scan_inputs", 1}};
  const Network batched = loadBytes(model.bytes());
  CHECK(runsOf(batched, "Add") == 14);
  CHECK(firstResult(batched).shape == Shape{2, 7, 3});
}

TEST_CASE("A list that a loop fills is joined", "[frontends]") {
  networks::Model model = modelOf({});
  model.graph.nodes = {{"SequenceEmpty", {}, {"none"}},
                       loopOf({model.graph.integer(5), "", "none"}, {"all"},
                              {{"SequenceInsert", {"state", "x"}, {"next"}}}),
                       {"ConcatFromSequence", {"all"}, {"y"}, {{"axis", 1}, {"new_axis", 1}}}};
  CHECK(firstResult(loadBytes(model.bytes())).shape == Shape{2, 5, 3});
}

} // namespace
} // namespace vcost::testing
