#include "support/graphs.hpp"
#include "support/shell.hpp"

namespace vcost::testing::costs {
namespace {

using namespace model;

NetworkCost onH100(const Graph& graph, CostOptions options = {}) {
  options.keepsLaunches = true;
  return costOf(graph, builtins(), Target::named("h100"), options);
}

TensorId project(Graph& g, TensorId x) { return g.matmul(x, g.weight({1024, 1024}, Element::F16)); }

TEST_CASE("A collective that nothing waits for costs only what outlasts the kernels", "[network]") {
  const Graph graph = graphOf({4096, 1024},
                              [](Graph& g, TensorId x) {
                                g.output(project(g, x));
                                return g.collective("all-reduce", x, "t");
                              },
                              {{"t", 4}});
  const NetworkCost overlapped = onH100(graph);
  const std::vector<Launch>& launches = overlapped.timeline.launches;
  REQUIRE(launches.size() == 2);
  CHECK(launches[1].stream == "link:t");
  CHECK(overlapped.cycles() == std::max(launches[0].cycles(), launches[1].cycles()));
  CHECK(overlapped.collectiveBytes == 4096 * 1024 * 2);

  const NetworkCost inTurn = onH100(graph, {.runtime = Runtime{.name = "plain"}});
  CHECK(inTurn.cycles() ==
        inTurn.timeline.launches[0].cycles() + inTurn.timeline.launches[1].cycles());
}

TEST_CASE("A loop costs what its iterations do, and each has the weights made in it", "[network]") {
  const NetworkCost once = onH100(graphOf({64, 1024}, project));
  const Graph stack = graphOf({64, 1024}, [](Graph& g, TensorId x) {
    return g.named("layers").loop(6, x, [&](TensorId h) { return project(g, h); });
  });
  const Graph recurrence = graphOf({64, 1024}, [](Graph& g, TensorId x) {
    const TensorId shared = g.weight({1024, 1024}, Element::F16);
    return g.loop(6, x, [&](TensorId h) { return g.matmul(h, shared); });
  });
  CHECK(onH100(stack).cycles() == 6 * once.cycles());
  CHECK(onH100(stack).macs() == 6 * 64 * 1024 * 1024);
  CHECK(onH100(stack).memory.weights == 6 * 1024 * 1024 * 2);
  CHECK(onH100(stack).layers.front().pattern == "layers.*/matmul_0");
  CHECK(onH100(recurrence).memory.weights == 1024 * 1024 * 2);

  const NetworkCost staged =
      costOf(stack, builtins(), Target::named("h100").with({{"memoryBytes", 5e6}}),
             {.stages = 3, .keepsLaunches = true});
  CHECK(staged.memory.weights == 2 * 1024 * 1024 * 2);
  CHECK(staged.layers.back().name == "layers.4+1/matmul_0");
  CHECK(staged.timeline.launches[1].stream == "link:pipeline");
  CHECK(staged.timeline.cycles == staged.cycles());
}

TEST_CASE("An activation adds less to a kernel of a product and a norm than a pass would",
          "[network]") {
  const auto cycles = [](bool activates) {
    return onH100(graphOf({8192, 1024},
                          [=](Graph& g, TensorId x) {
                            return g.kernel([&] {
                              const TensorId y =
                                  g.matmul(g.rmsNorm(x), g.weight({1024, 4096}, Element::F16));
                              return activates ? g.map("gelu", {y}) : y;
                            });
                          }))
        .cycles();
  };
  // A pass would write and read 8192 x 4096 halves at 3.35 TB/s, which is 79,000 cycles.
  CHECK(cycles(true) > cycles(false));
  CHECK(cycles(true) < cycles(false) + 40'000);
}

TEST_CASE("Doubles move twice the bytes of floats", "[network]") {
  Graph g;
  g.output(g.map("abs", {g.input({1000}, Element::F64)}));
  CHECK(onH100(g).layers.front().bytes == 2 * 8 * 1000);
}

TEST_CASE("A module's pass may build an operator that only decomposes", "[network]") {
  Registry registry = builtins();
  registry.addModule("mine", [](Registry& module) {
    module.addOperator(
        {.name = "mine.Twice",
         .shapes = [](const Site& site) { return std::vector{site.input()}; },
         .decompose = [](const Site& site,
                         Builder& b) { return TensorIds{b.map("tanh", {site.node->input()})}; }});
    module.addPass({"twice", [](Rewriter& graph) {
                      Operation& first = *graph.operations().front();
                      graph.replace(first, graph.before(first).apply("mine.Twice", first.inputs));
                    }});
  });
  const Graph graph = graphOf({64, 64}, [](Graph& g, TensorId x) { return g.map("relu", {x}); });
  CHECK(contains(costOf(graph, registry, Target::named("h100")).layers.front().plan,
                 "Map<tanh,f16>"));
}

TEST_CASE("A pass that breaks the graph is named", "[network]") {
  Registry registry = builtins();
  registry.addModule("mine", [](Registry& module) {
    module.addPass({"careless", [](Rewriter& graph) { graph.edit(1).shape = Shape{3}; }});
  });
  const Graph graph = graphOf({64, 64}, [](Graph& g, TensorId x) { return g.map("relu", {x}); });
  CHECK(
      mentions(errorOf([&] { static_cast<void>(costOf(graph, registry, ipu2())); }), "'careless'"));
}

TEST_CASE("A pass that leaves a result without its producer is named", "[network]") {
  Registry registry = builtins();
  registry.addPass({.name = "careless", .run = [](Rewriter& graph) {
                      Operation& relu = *graph.operations().front();
                      graph.replace(relu, graph.after(relu).map("exp", {relu.output()}));
                    }});
  const Graph graph = graphOf({8}, [](Graph& g, TensorId x) { return g.map("relu", {x}); });
  CHECK_THROWS_WITH(costOf(graph, registry, Target::named("h100")),
                    Catch::Contains("careless") && Catch::Contains("still used"));
}

TEST_CASE("A weight behind a barrier is worked on, and may be updated in place", "[network]") {
  Graph g;
  const TensorId weight = g.weight({1024, 1024}, Element::F16);
  g.output(g.apply("in_place", {g.map("tanh", {g.barrier(weight)}), weight}));
  const NetworkCost cost = onH100(g);
  CHECK(cost.timeline.launches.size() == 1);
  CHECK(cost.memory.total() == 2 * 1024 * 1024);
}

TEST_CASE("Attention's gradient has twice its MACs, and five products for its two", "[network]") {
  const auto costOfKind = [](std::string_view kind, std::size_t operands) {
    Graph g;
    g.apply(kind, TensorIds(operands, g.input({8, 16, 4096, 128}, Element::Bf16)));
    return onH100(g);
  };
  const NetworkCost forward = costOfKind("attention", 3);
  const NetworkCost backward = costOfKind("attention_gradient", 4);
  CHECK(backward.macs() == 2 * forward.macs());
  CHECK(backward.seconds() == Approx(2.5 * forward.seconds()).epsilon(0.01));
}

TEST_CASE("Each iteration has its own copy of a decomposition's weights", "[network]") {
  Registry registry = builtins();
  registry.addOperator({.name = "acme.Dense",
                        .shapes = [](const Site& site) { return std::vector{site.input()}; },
                        .decompose = [](const Site& site, Builder& b) -> TensorIds {
                          return {b.matmul(site.node->input(), b.weight({64, 64}, Element::F16))};
                        }});
  Graph g(registry);
  g.output(g.loop(8, g.input({4, 64}, Element::F16),
                  [&](TensorId x) { return g.apply("acme.Dense", {x}); }));
  CHECK(costOf(g, registry, Target::named("h100")).memory.weights == 8 * 64 * 64 * 2);
}

} // namespace
} // namespace vcost::testing::costs
