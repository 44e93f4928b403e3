#include "passes/passes.hpp"
#include "support/graphs.hpp"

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

} // namespace
} // namespace vcost::testing::sharding
