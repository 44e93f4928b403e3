// A bound query against its bare formula.

#include "opaque.hpp"
#include "popnn/non_linearity.hpp"
#include "vcost/builtin.hpp"

#include <benchmark/benchmark.h>

namespace vcost::bench {
namespace {

using popnn::NonLinearity;

template <typename Query> void overSizes(benchmark::State& state, const Query& query) {
  std::uint64_t step = 0;
  for ([[maybe_unused]] auto _ : state) {
    benchmark::DoNotOptimize(query(1 + (step += 37) % 4096));
  }
}

template <typename Query> void overRowSizes(benchmark::State& state, const Query& query) {
  std::vector<std::uint64_t> rows{0, 64, 7, 300};
  overSizes(state, [&](std::uint64_t size) {
    rows[0] = size;
    benchmark::ClobberMemory();
    return query(rows);
  });
}

BoundEstimator bindOnIpu2(std::string_view vertex, const std::vector<std::string>& varying,
                          const Fields& fixed = {}) {
  return builtinRegistry().bind(vertex, Target::named("ipu2"), varying, fixed);
}

void bare1D(benchmark::State& state) {
  const IpuTarget ipu = Target::named("ipu2").ipu();
  overSizes(state, [&, type = opaque(Type::Half), function = opaque(NonLinearity::Swish),
                    layout = opaque(Layout::OnePtr)](std::uint64_t size) {
    return popnn::forward1D(ipu, type, function, false, size, layout);
  });
}
BENCHMARK(bare1D)->Name("NonLinearity1D/baseline");

void bound1D(benchmark::State& state) {
  overSizes(state, bindOnIpu2("NonLinearity1D<half,SWISH>", {"data"}));
}
BENCHMARK(bound1D)->Name("NonLinearity1D/bound");

void bare2D(benchmark::State& state) {
  const IpuTarget ipu = Target::named("ipu2").ipu();
  overRowSizes(state,
               [&, type = opaque(Type::Half), function = opaque(NonLinearity::Swish)](List rows) {
                 return popnn::forward2D(ipu, type, function, false, rows);
               });
}
BENCHMARK(bare2D)->Name("NonLinearity2D/baseline");

void bound2D(benchmark::State& state) {
  overRowSizes(state, bindOnIpu2("NonLinearity2D<half,SWISH>", {"data"}));
}
BENCHMARK(bound2D)->Name("NonLinearity2D/bound");

} // namespace
} // namespace vcost::bench
