#include "passes/passes.hpp"
#include "support/graphs.hpp"
#include "support/shell.hpp"

namespace vcost::testing::kernels {
namespace {

using namespace model;
using Function = std::function<TensorId(Graph&, TensorId)>;

Graph of(const Function& function) { return graphOf({64, 32}, function); }

std::string fused(const Fusions& fusions, const Function& function) {
  return after([&](Rewriter& graph) { passes::fuse(graph, fusions); }, of(function));
}

TensorId project(Graph& g, TensorId x) { return g.matmul(x, g.weight({32, 32}, Element::F16)); }
TensorId chain(Graph& g, TensorId x) { return g.map("tanh", {g.map("abs", {x})}); }
TensorId layer(Graph& g, TensorId x) { return chain(g, project(g, x)); }

TEST_CASE("Each kind of fusion makes its own kernels", "[passes]") {
  CHECK(fused({}, layer) == textOf(of(layer)));
  CHECK(fused({.epilogues = true}, layer) ==
        textOf(of([](Graph& g, TensorId x) { return g.kernel([&] { return layer(g, x); }); })));
  CHECK(fused({.chains = true}, layer) == textOf(of([](Graph& g, TensorId x) {
          const TensorId y = project(g, x);
          return g.kernel([&] { return chain(g, y); });
        })));
}

TEST_CASE("A barrier, a kernel of the user's and a loop each stop a fusion", "[passes]") {
  const auto barred = [](Graph& g, TensorId x) { return g.map("abs", {g.barrier(project(g, x))}); };
  const auto forced = [](Graph& g, TensorId x) {
    const TensorId y = project(g, x);
    return g.map("relu", {g.kernel([&] { return chain(g, y); })});
  };
  const auto looped = [](Graph& g, TensorId x) {
    return g.map("abs", {g.loop(3, x, [&](TensorId h) { return project(g, h); })});
  };
  const Function function = GENERATE_COPY(as<Function>(), barred, forced, looped);
  CHECK(fused({.epilogues = true, .chains = true}, function) == textOf(of(function)));
}

TEST_CASE("Two reductions never share a kernel", "[passes]") {
  const auto twice = [](Graph& g, TensorId x) { return g.softmax(g.softmax(x, 0), 1); };
  CHECK(fused({.chains = true}, twice) == textOf(of(twice)));
}

TEST_CASE("Matmuls are siblings only if they read the same matrix", "[passes]") {
  const auto pair = [](bool shares) {
    return of([=](Graph& g, TensorId x) {
      const TensorId first = project(g, x);
      return g.map("add", {first, project(g, shares ? x : first)});
    });
  };
  CHECK(contains(after(passes::mergeSiblings, pair(true)), "matmul %0 %3 : f16[64,64]"));
  CHECK(after(passes::mergeSiblings, pair(false)) == textOf(pair(false)));
}

} // namespace
} // namespace vcost::testing::kernels
