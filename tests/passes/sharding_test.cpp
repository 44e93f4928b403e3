#include "passes/passes.hpp"
#include "support/graphs.hpp"
#include "support/shell.hpp"

namespace vcost::testing::sharding {
namespace {

using namespace model;

Graph onFour(const std::function<TensorId(Graph&, TensorId)>& function) {
  return graphOf({8, 32}, function, {{"t", 4}});
}

std::string sharded(const std::function<TensorId(Graph&, TensorId)>& function) {
  return after([](Rewriter& graph) { passes::shard(graph, "t"); }, onFour(function));
}

TensorId feedForward(Graph& g, TensorId x) {
  const TensorId up = g.matmul(x, g.shard(g.weight({32, 64}, Element::F16), 1, "t"));
  return g.matmul(g.map("relu", {up}), g.weight({64, 32}, Element::F16));
}

TEST_CASE("Split columns, and then split rows, need one sum", "[passes]") {
  CHECK(sharded(feedForward) == R"(mesh t=4
%0 = input : f16[8,32]
%1 = weight : f16[32,16/t]
%2 = matmul %0 %1 : f16[8,16/t]
%3 = relu %2 : f16[8,16/t]
%4 = weight : f16[16/t,32]
%5 = matmul %3 %4 : f16[8,32]
%6 = all-reduce %5 axis=t : f16[8,32]
output %6
)");
}

TEST_CASE("Each change of a split takes the cheapest collective", "[passes]") {
  CHECK(contains(sharded([](Graph& g, TensorId x) { return g.shard(feedForward(g, x), 0, "t"); }),
                 "reduce-scatter %5 axis=t : f16[2/t,32]"));
  CHECK(contains(sharded([](Graph& g, TensorId x) { return g.shard(g.shard(x, 0, "t"), 1, "t"); }),
                 "all-to-all %0 axis=t : f16[2,32]"));
  CHECK(contains(sharded([](Graph& g, TensorId x) { return g.unshard(g.shard(x, 0, "t"), "t"); }),
                 "all-gather %0 axis=t : f16[8,32]"));
}

TEST_CASE("Partial sums share an all-reduce only through what is linear in them", "[passes]") {
  const auto allReduces = [](bool squares) {
    const std::string text =
        after(passes::mergeAllReduces, onFour([=](Graph& g, TensorId x) {
                const TensorId sum = g.collective("all-reduce", x, "t");
                const TensorId product = g.map("multiply", {sum, squares ? sum : x});
                return g.map("add", {product, g.collective("all-reduce", x, "t")});
              }));
    return text.find("all-reduce") == text.rfind("all-reduce") ? 1 : 2;
  };
  CHECK(allReduces(false) == 1);
  CHECK(allReduces(true) == 2); // (a + b)^2 is not a^2 + b^2.
}

TEST_CASE("A softmax gathers its own axis, and no other", "[passes]") {
  const auto along = [](std::int64_t split) {
    return sharded([=](Graph& g, TensorId x) { return g.softmax(g.shard(x, split, "t")); });
  };
  CHECK(contains(along(1), "all-gather"));
  CHECK(!contains(along(0), "all-gather"));
  CHECK(contains(along(0), "softmax %0 axes=[-1] : f16[2/t,32]"));
}

TEST_CASE("The axes of a mesh split a graph each in its own way", "[passes]") {
  const Graph graph =
      graphOf({8, 32}, [](Graph& g, TensorId x) { return feedForward(g, g.shard(x, 0, "data")); },
              {{"data", 2}, {"t", 4}});
  const NetworkCost cost = costOf(graph, builtins(), Target::named("h100"));
  CHECK(cost.devices == 8);
  CHECK(cost.memory.weights == 2 * 32 * 64 * 2 / 4);
  CHECK(cost.collectiveBytes == 8 * 32 * 2 / 2);
}

TEST_CASE("A kernel that would need a collective inside is refused", "[passes]") {
  const Graph graph = onFour([](Graph& g, TensorId x) {
    return g.kernel([&] { return g.map("abs", {feedForward(g, x)}); });
  });
  CHECK(mentions(
      errorOf([&] { static_cast<void>(costOf(graph, builtins(), Target::named("h100"))); }),
      "all-reduce inside"));
}

TEST_CASE("Experts stay on their devices, which add up only each token's result", "[passes]") {
  const std::string text = sharded([](Graph& g, TensorId x) {
    const TensorId routes = g.apply("route", {g.input({8, 16}, Element::F16)}, {{"k", 2}});
    const auto layer = [&](TensorId rows) {
      const TensorId weights = g.shard(g.weight({16, 32, 32}, Element::F16), 0, "t");
      return g.apply("expert_matmul", {rows, weights, routes});
    };
    const TensorId inner = g.map("relu", {layer(g.apply("dispatch", {x, routes}))});
    return g.apply("combine", {layer(inner), routes});
  });
  CHECK(contains(text, "weight : f16[4/t,32,32]"));
  CHECK(!contains(text, "all-gather"));
  CHECK(text.find("all-reduce") > text.find("combine"));
  CHECK(contains(text, "axis=t : f16[8,32]"));
}

TEST_CASE("A slice of a split is local only if weights can be dealt out to suit it", "[passes]") {
  const auto gathers = [](bool splitsWeights, std::uint64_t secondStart) {
    return contains(sharded([=](Graph& g, TensorId x) {
                      const TensorId w = g.weight({32, 32}, Element::F16);
                      const TensorId y =
                          splitsWeights ? g.matmul(x, g.shard(w, 1, "t")) : g.shard(x, 1, "t");
                      return g.map("add", {g.slice(y, 1, 0, 16), g.slice(y, 1, secondStart, 16)});
                    }),
                    "all-gather");
  };
  CHECK(!gathers(true, 16));
  CHECK(gathers(true, 8));
  CHECK(gathers(false, 16));
}

TEST_CASE("Attention splits by its queries", "[passes]") {
  const std::string text = sharded([](Graph& g, TensorId x) {
    const TensorId all = g.input({1, 1, 8, 32}, Element::F16);
    return g.attention(g.shard(g.reshape(x, {1, 1, 8, 32}), 2, "t"), all, all);
  });
  CHECK(!contains(text, "all-"));
  CHECK(contains(text, "f16[1,1,2/t,32]\noutput"));
}

} // namespace
} // namespace vcost::testing::sharding
