#include "support/graphs.hpp"
#include "support/shell.hpp"

namespace vcost::testing::graphs {
namespace {

using namespace model;

/// It has one of each thing that a file must keep.
Graph everything() {
  Graph g({{"tensor", 2}});
  const TensorId x = g.named("tokens").input({4, 16}, Element::Bf16);
  const TensorId last = g.named("layers").loop(3, x, [&](TensorId h) {
    const TensorId w = g.weight({16, 16}, Element::Bf16);
    const TensorId y = g.kernel([&] { return g.map("gelu", {g.matmul(h, w)}); });
    return g.collective("all-reduce", y, "tensor");
  });
  g.named("tail").beginLayer("Tail");
  const TensorId kept = g.append(g.state({8, 16}, Element::F8), last, 0, 8);
  g.output(
      g.map("maximum", {kept, g.constant(-std::numeric_limits<double>::infinity(), Element::F8)}));
  g.end();
  return g;
}

TEST_CASE("The builder infers each result", "[work]") {
  Graph g({{"t", 4}});
  const TensorId image = g.input({2, 6, 9, 9}, Element::F16);
  const TensorId rows = g.input({5, 1, 8, 3}, Element::S8);
  CHECK(g.shapeOf(g.conv(image, g.weight({4, 3, 3, 3}, Element::F16), {.stride = {2, 1}})) ==
        Shape{2, 4, 4, 7});
  CHECK(g.shapeOf(g.pool("max", image, {3, 3}, {{3, 3}, {0, 1}, {0, 2}})) == Shape{2, 6, 3, 4});
  CHECK(g.shapeOf(g.reduce("sum", image, {1, -1})) == Shape{2, 1, 9, 1});
  CHECK(g.shapeOf(g.gather(image, g.input({7, 2}, Element::S32), 1)) == Shape{2, 7, 2, 9, 9});
  CHECK(g.shapeOf(g.collective("reduce-scatter", rows, "t", 2)) == Shape{5, 1, 2, 3});
  const TensorId product = g.matmul(rows, g.weight({7, 3, 2}, Element::S8));
  CHECK(g.shapeOf(product) == Shape{5, 7, 8, 2});
  CHECK(g[product].element == Element::S32);
  CHECK(g[g.map("less", {image, image})].element == Element::Bool);
}

TEST_CASE("A bad operation names itself and the cause, and adds nothing", "[work]") {
  Graph g;
  const TensorId x = g.input({4, 8}, Element::F32);
  const TensorId empty = g.input({1, 0, 4}, Element::F32);
  const TensorId kernel = g.input({1, 4, 4}, Element::F32);
  const std::string before = textOf(g);
  CHECK(mentions(errorOf([&] { g.named("up").matmul(x, x); }), "'up' (matmul)"));
  CHECK(mentions(errorOf([&] { g.matmul(x, x); }), "[4,8] and [4,8]"));
  CHECK(mentions(errorOf([&] { g.map("tahn", {x}); }), "tanh"));
  CHECK(mentions(errorOf([&] { g.map("add", {x}); }), "at least 2"));
  CHECK(mentions(errorOf([&] { g.map("abs", {99}); }), "no tensor 99"));
  CHECK(mentions(errorOf([&] { g.conv(empty, kernel); }), "the input and the weights"));
  CHECK(mentions(errorOf([&] { g.apply("softmax", {x}, {{"axis", 1}}); }), "axes"));
  CHECK(mentions(errorOf([&] { g.collective("all-reduce", x, "data"); }), "no axis 'data'"));
  CHECK(mentions(errorOf([&] { g.kernel([&] { return g.reshape(x, {3}); }); }), "reshape"));
  CHECK(textOf(g) == before);
}

TEST_CASE("A carried value keeps its shape", "[work]") {
  Graph g;
  const TensorId x = g.input({4, 8}, Element::F32);
  CHECK(mentions(errorOf([&] { g.loop(2, x, [&](TensorId h) { return g.transpose(h, {1, 0}); }); }),
                 "a carried value"));
}

TEST_CASE("The verifier finds what the builder would have refused", "[work]") {
  const Network network = graphOf({4, 8}, [](Graph& g, TensorId x) {
                            const TensorId first = g.map("exp", {x});
                            return g.named("second").map("abs", {first});
                          }).network();
  verify(network);
  const auto refusalOf = [&](const std::function<void(Network&)>& spoil) {
    Network spoiled = network;
    spoil(spoiled);
    return errorOf([&] { verify(spoiled); });
  };
  CHECK(mentions(refusalOf([](Network& n) { n.tensors[2].shape = Shape{4, 9}; }),
                 "'second': its result"));
  CHECK(mentions(refusalOf([](Network& n) { n.nodes[1].inputs = {7}; }),
                 "'second': there is no tensor"));
  CHECK(mentions(refusalOf([](Network& n) { n.nodes[1].outputs = {1}; }), "made already"));
}

TEST_CASE("A stored graph is the same when it is read again", "[work]") {
  const TemporaryFolder folder;
  const Graph graph = everything();
  saveGraph(graph.network(), folder.path("g.json"));
  CHECK(graphText(loadGraph(folder.path("g.json")), true) == graphText(graph.network(), true));
  CHECK(mentions(errorOf([&] {
                   static_cast<void>(loadGraph(
                       folder.file("new.json", R"({"version":2,"tensors":[],"nodes":[]})")));
                 }),
                 "version"));
}

TEST_CASE("Version 1 of a stored graph opens whole", "[work]") {
  CHECK(graphText(loadGraph(VCOST_TEST_DATA "/graph-v1.json"), true) ==
        graphText(everything().network(), true));
}

} // namespace
} // namespace vcost::testing::graphs
