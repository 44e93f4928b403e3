// A column of candidates that do not fit, against one of candidates that do.

#include "vcost/builtin.hpp"

#include <benchmark/benchmark.h>

#include <vector>

namespace vcost::bench {
namespace {

/// An iteration is one candidate.
void overCopies(benchmark::State& state, const BoundEstimator& bound, std::uint64_t value,
                bool fits) {
  constexpr std::size_t kCandidates = 4096;
  const std::vector<std::uint64_t> values(kCandidates, value);
  std::vector<std::uint64_t> cycles(kCandidates);
  if (bound.column({values}, cycles).infeasible != (fits ? 0 : kCandidates)) {
    state.SkipWithError("the candidates are not of the kind to be timed");
  }
  while (state.KeepRunningBatch(kCandidates)) {
    benchmark::DoNotOptimize(bound.column({values}, cycles));
  }
}

void tileColumn(benchmark::State& state, bool fits) {
  const Fields fixed{{"m", 4096},    {"n", 4096},   {"k", 4096},  {"tileM", 128},
                     {"tileN", 256}, {"tileK", 64}, {"splitK", 1}};
  overCopies(state,
             builtinRegistry().bind("gpu::Matmul<bf16>", Target::named("h100"), {"stages"}, fixed),
             fits ? 4 : 5, fits);
}
BENCHMARK_CAPTURE(tileColumn, , true)->Name("A tile/baseline");
BENCHMARK_CAPTURE(tileColumn, , false)->Name("A tile/infeasible");

void ownColumn(benchmark::State& state, bool fits) {
  Registry registry;
  registry.add({.name = "acme::Bounded",
                .fields = FieldSpecs{field::number("n", "Elements")},
                .estimator = [](const Vertex& v, const IpuTarget& ipu) -> Estimate {
                  const Count n = v.number("n");
                  if (n > 100) {
                    return v.infeasible("n", "it holds 100 elements");
                  }
                  return {.cycles = 20 + 3 * ceilDiv(n, ipu.workerContexts)};
                }});
  overCopies(state, registry.bind("Bounded", Target::named("ipu2"), {"n"}), fits ? 100 : 101, fits);
}
BENCHMARK_CAPTURE(ownColumn, , true)->Name("A short formula/baseline");
BENCHMARK_CAPTURE(ownColumn, , false)->Name("A short formula/infeasible");

} // namespace
} // namespace vcost::bench
