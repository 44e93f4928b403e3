#include "passes/passes.hpp"
#include "support/graphs.hpp"

#include <numbers>

namespace vcost::testing::functions {
namespace {

using namespace model;
using Function = std::function<TensorId(Graph&, TensorId)>;

Graph of(const Function& function) { return graphOf({8, 16}, function); }

TensorId by(Graph& g, const char* function, TensorId x, double number) {
  return g.map(function, {x, g.constant(number, Element::F16)});
}

Function only(const char* function) {
  return [=](Graph& g, TensorId x) { return g.map(function, {x}); };
}

/// x * (1 + erf(x / root)) * half
Function gelu(double root, double half) {
  return [=](Graph& g, TensorId x) {
    const TensorId gate = by(g, "add", g.map("erf", {by(g, "divide", x, root)}), 1);
    return by(g, "multiply", g.map("multiply", {x, gate}), half);
  };
}

TEST_CASE("An activation is told by what it computes, in any order", "[passes]") {
  const auto halfFirst = [](Graph& g, TensorId x) {
    const TensorId erf = g.map("erf", {by(g, "multiply", x, 0.7071)});
    return g.map("multiply", {by(g, "add", erf, 1), by(g, "multiply", x, 0.5)});
  };
  const auto swish = [](Graph& g, TensorId x) {
    return g.map("multiply", {g.map("sigmoid", {x}), x});
  };
  const auto quotient = [](Graph& g, TensorId x) {
    return g.map("divide", {x, by(g, "add", g.map("exp", {g.map("negate", {x})}), 1)});
  };
  const auto [spelled, name] =
      GENERATE_COPY(table<Function, const char*>({{gelu(std::numbers::sqrt2, 0.5), "gelu"},
                                                  {halfFirst, "gelu"},
                                                  {swish, "swish"},
                                                  {quotient, "swish"}}));
  CHECK(after(passes::recogniseActivations, of(spelled)) == textOf(of(only(name))));
}

TEST_CASE("What only looks like an activation stays", "[passes]") {
  const auto gatedChain = [](Graph& g, TensorId x) {
    const TensorId gate = g.map("sigmoid", {g.map("abs", {g.map("sin", {x})})});
    return g.map("multiply", {x, gate});
  };
  const auto gatedByAnother = [](Graph& g, TensorId x) {
    return g.map("multiply", {x, g.map("sigmoid", {g.input({8, 16}, Element::F16)})});
  };
  const auto sharedGate = [](Graph& g, TensorId x) {
    const TensorId gate = g.map("sigmoid", {x});
    g.output(gate);
    return g.map("multiply", {x, gate});
  };
  const Graph graph = of(GENERATE_COPY(as<Function>(), gelu(3, 0.5), gelu(std::numbers::sqrt2, 2),
                                       gatedChain, gatedByAnother, sharedGate));
  CHECK(after(passes::recogniseActivations, graph) == textOf(graph));
}

/// x over the root of a statistic of its squares.
Function scaledBy(const char* statistic, std::int64_t axis, bool centres, const Shape& scale) {
  return [=](Graph& g, TensorId given) {
    const TensorId x =
        centres ? g.map("subtract", {given, g.reduce("mean", given, {axis})}) : given;
    const TensorId spread = by(g, "add", g.reduce(statistic, g.map("square", {x}), {axis}), 1e-5);
    const TensorId unit = g.map("multiply", {x, g.map("rsqrt", {spread})});
    return g.map("multiply", {unit, g.weight(scale, Element::F16)});
  };
}

TEST_CASE("A normalisation takes in the scale of its columns, and no other", "[passes]") {
  const auto rewritten = [](const Function& f) {
    return after(passes::recogniseNormalisations, of(f));
  };
  const auto scale = [](Graph& g) { return g.weight({16}, Element::F16); };
  CHECK(rewritten(scaledBy("mean", -1, false, {16})) ==
        textOf(of([&](Graph& g, TensorId x) { return g.rmsNorm(x, scale(g)); })));
  CHECK(rewritten(scaledBy("mean", 1, true, {16})) ==
        textOf(of([&](Graph& g, TensorId x) { return g.layerNorm(x, scale(g)); })));
  CHECK(rewritten(scaledBy("mean", -1, false, {8, 1})) == textOf(of([](Graph& g, TensorId x) {
          const TensorId unit = g.rmsNorm(x);
          return g.map("multiply", {unit, g.weight({8, 1}, Element::F16)});
        })));
  CHECK(rewritten(scaledBy("max", -1, false, {16})) ==
        textOf(of(scaledBy("max", -1, false, {16}))));
}

TEST_CASE("A softmax divides the powers by their own sum", "[passes]") {
  const auto spelled = [](bool sumsPowers) {
    return of([=](Graph& g, TensorId x) {
      const TensorId powers = g.map("exp", {g.map("subtract", {x, g.reduce("max", x, {1})})});
      return g.map("divide", {powers, g.reduce("sum", sumsPowers ? powers : x, {1})});
    });
  };
  CHECK(after(passes::recogniseNormalisations, spelled(true)) ==
        textOf(of([](Graph& g, TensorId x) { return g.softmax(x); })));
  CHECK(after(passes::recogniseNormalisations, spelled(false)) == textOf(spelled(false)));
}

TEST_CASE("Only the usual powers become cheaper functions", "[passes]") {
  const auto power = [](double exponent) {
    return of(
        [=](Graph& g, TensorId x) { return by(g, "power", g.cast(x, Element::F16), exponent); });
  };
  CHECK(after(passes::simplify, power(2)) == textOf(of(only("square"))));
  CHECK(after(passes::simplify, power(2.5)) ==
        textOf(of([](Graph& g, TensorId x) { return by(g, "power", x, 2.5); })));
}

TEST_CASE("A batch normalisation folds into a convolution that nothing else reads", "[passes]") {
  const auto network = [](const char* last, bool isShared) {
    return graphOf({1, 4, 8}, [=](Graph& g, TensorId x) {
      const TensorId y = g.conv(x, g.weight({6, 4, 3}, Element::F16));
      if (isShared) {
        g.output(y);
      }
      const TensorId each = g.weight({6}, Element::F16);
      return std::string_view(last) == "add" ? g.map("add", {y, g.reshape(each, {6, 1})})
                                             : g.apply(last, {y, each, each});
    });
  };
  CHECK(after(passes::foldBatchNorms, network("batch_norm", false)) ==
        textOf(network("add", false)));
  CHECK(after(passes::foldBatchNorms, network("batch_norm", true)) ==
        textOf(network("batch_norm", true)));
}

} // namespace
} // namespace vcost::testing::functions
