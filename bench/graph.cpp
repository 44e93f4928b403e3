// Graphs as a compiler's search makes them: each is built, costed once and dropped.

#include "vcost/builtin.hpp"
#include "vcost/model.hpp"

#include <benchmark/benchmark.h>

namespace vcost::bench {
namespace {

/// Each layer is a matmul, a bias, a tanh and a softmax.
template <std::size_t Operations> void buildAndCost(benchmark::State& state) {
  const Registry registry = builtinRegistry();
  const Target target = Target::named("h100");
  for ([[maybe_unused]] const auto iteration : state) {
    model::Graph g;
    model::TensorId x = g.input({2048, 4096}, Element::F16);
    for (std::size_t layer = 0; layer != Operations / 4; ++layer) {
      x = g.matmul(x, g.weight({4096, 4096}, Element::F16));
      x = g.softmax(g.map("tanh", {g.map("add", {x, g.weight({4096}, Element::F16)})}));
    }
    g.output(x);
    benchmark::DoNotOptimize(model::costOf(g, registry, target));
  }
}

BENCHMARK(buildAndCost<4>)->Name("Graph of 4/baseline");
BENCHMARK(buildAndCost<40>)->Name("Graph of 4/ten times the operations");
BENCHMARK(buildAndCost<400>)->Name("Graph of 400/baseline");
BENCHMARK(buildAndCost<4'000>)->Name("Graph of 400/ten times the operations");

} // namespace
} // namespace vcost::bench
