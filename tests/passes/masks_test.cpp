#include "passes/passes.hpp"
#include "support/graphs.hpp"
#include "support/shell.hpp"

namespace vcost::testing::masks {
namespace {

using namespace model;

constexpr std::uint64_t kTokens = 96;

/// Gives whether a key is seen, from the positions of the query and of the key.
using Seen = std::function<TensorId(Graph&, TensorId query, TensorId key)>;

Graph spelledOut(const Seen& seen, std::int64_t axis = -1) {
  return graphOf({2, 4, kTokens, 32}, [&](Graph& g, TensorId x) {
    const TensorId keys = g.input({2, 4, kTokens, 32}, Element::F16);
    const TensorId values = g.input({2, 4, kTokens, 32}, Element::F16);
    const TensorId scores = g.matmul(x, g.transpose(keys, {0, 1, 3, 2}));
    const TensorId query = g.iota({kTokens, 1}, 0);
    const TensorId flags = seen(g, query, g.iota({kTokens}, 0));
    const TensorId masked = g.map("select", {flags, scores, g.constant(-1e9, Element::F16)});
    return g.matmul(g.softmax(masked, axis), values);
  });
}

Graph whole(const Mask& mask) {
  return graphOf({2, 4, kTokens, 32}, [&](Graph& g, TensorId x) {
    const TensorId keys = g.input({2, 4, kTokens, 32}, Element::F16);
    return g.attention(x, keys, g.input({2, 4, kTokens, 32}, Element::F16), mask);
  });
}

TensorId plus(Graph& g, TensorId x, double number) {
  return g.map("add", {x, g.constant(number, Element::S32)});
}

TensorId causal(Graph& g, TensorId query, TensorId key) {
  return g.map("less_equal", {key, query});
}

TEST_CASE("A mask is causal, or a window, however it is spelled", "[passes]") {
  const auto negated = [](Graph& g, TensorId query, TensorId key) {
    return g.map(
        "not", {g.map("greater", {g.map("subtract", {key, query}), g.constant(0, Element::S32)})});
  };
  const auto window = [](Graph& g, TensorId query, TensorId key) {
    const TensorId near = g.map("greater", {plus(g, key, 16), query});
    return g.map("and", {near, causal(g, query, key)});
  };
  CHECK(after(passes::recogniseAttention, spelledOut(causal)) == textOf(whole({.causal = true})));
  CHECK(after(passes::recogniseAttention, spelledOut(negated)) == textOf(whole({.causal = true})));
  CHECK(after(passes::recogniseAttention, spelledOut(window)) == textOf(whole({true, 16})));
}

TEST_CASE("Any other mask stays an operand, and hides nothing from the cost", "[passes]") {
  const auto padding = [](Graph& g, TensorId /*query*/, TensorId key) {
    return g.map("less", {key, g.constant(80, Element::S32)});
  };
  const auto corner = [](Graph& g, TensorId query, TensorId key) {
    return causal(g, plus(g, query, 60), key);
  };
  const auto backwards = [](Graph& g, TensorId query, TensorId key) {
    return g.map("greater_equal", {key, query});
  };
  const std::string text = after(passes::recogniseAttention,
                                 spelledOut(GENERATE_COPY(as<Seen>(), padding, corner, backwards)));
  CHECK(contains(text, "= attention"));
  CHECK(contains(text, "= iota"));
  CHECK(!contains(text, "causal"));
  CHECK(!contains(text, "window"));
}

TEST_CASE("A softmax over the queries is no attention", "[passes]") {
  CHECK(after(passes::recogniseAttention, spelledOut(causal, -2)) ==
        textOf(spelledOut(causal, -2)));
}

TEST_CASE("A concatenation is a cache only if it is attended to and handed back", "[passes]") {
  const auto step = [](bool grows, bool isHandedBack) {
    return graphOf({1, 2, 1, 8}, [=](Graph& g, TensorId x) {
      const TensorId all = grows ? g.append(g.state({1, 2, 10, 8}, Element::F16), x, 2, 10)
                                 : g.concat({g.input({1, 2, 9, 8}, Element::F16), x}, 2);
      if (isHandedBack) {
        g.output(all);
      }
      return g.attention(x, all, all);
    });
  };
  CHECK(after(passes::keepCachesInPlace, step(false, true)) == textOf(step(true, true)));
  CHECK(after(passes::keepCachesInPlace, step(false, false)) == textOf(step(false, false)));
}

TEST_CASE("A window must hold for every head and every key", "[passes]") {
  const auto windowOr = [](const Seen& also) {
    return after(
        passes::recogniseAttention, spelledOut([&](Graph& g, TensorId query, TensorId key) {
          const TensorId near = g.map("greater", {plus(g, key, 16), query});
          return g.map("and", {g.map("or", {near, also(g, query, key)}), causal(g, query, key)});
        }));
  };
  const std::string oneHead = windowOr([](Graph& g, TensorId /*query*/, TensorId /*key*/) {
    return g.map("equal", {g.iota({4, 1, 1}, 0), g.constant(2, Element::S32)});
  });
  const std::string oneKey = windowOr([](Graph& g, TensorId /*query*/, TensorId key) {
    return g.map("equal", {key, g.constant(37, Element::S32)});
  });
  for (const std::string& text : {oneHead, oneKey}) {
    CHECK(contains(text, "causal=1"));
    CHECK(!contains(text, "window"));
  }
}

TEST_CASE("A bias that falls with the distance is no window", "[passes]") {
  const Graph graph = graphOf({1, 1, kTokens, 32}, [](Graph& g, TensorId x) {
    const TensorId query = g.iota({kTokens, 1}, 0);
    const TensorId key = g.iota({kTokens}, 0);
    const TensorId bias =
        g.map("multiply", {g.map("subtract", {key, query}), g.constant(20, Element::F16)});
    return g.attention(
        x, x, x, {},
        g.map("select", {causal(g, query, key), bias, g.constant(-1e9, Element::F16)}));
  });
  const std::string text = after(passes::recogniseAttention, graph);
  CHECK(contains(text, "causal=1"));
  CHECK(!contains(text, "window"));
}

} // namespace
} // namespace vcost::testing::masks
