// A bound query through the C API, against the same through C++.

#include "vcost/builtin.hpp"
#include "vcost/vcost.h"

#include <benchmark/benchmark.h>

#include <array>
#include <stdexcept>

namespace vcost::bench {
namespace {

template <std::size_t Count> struct BoundQuery {
  const char* vertex;
  const char* target;
  std::array<const char*, Count> fields;
};

constexpr BoundQuery<1> kAddQuery{"BinaryOp1D<ADD,float>", "ipu2", {"in1"}};
constexpr BoundQuery<1> kSwishQuery{"NonLinearity1D<half,SWISH>", "ipu2", {"data"}};
constexpr BoundQuery<3> kMatmulQuery{"gpu::Matmul<bf16>", "h100", {"m", "n", "k"}};

template <std::size_t Count, typename Call> void overNumbers(benchmark::State& state, Call call) {
  std::array<std::uint64_t, Count> numbers{};
  numbers.fill(4096);
  call(numbers); // The first query on a target may prepare its tables.
  std::uint64_t step = 0;
  for ([[maybe_unused]] auto _ : state) {
    numbers[0] = 1 + (step += 37) % 4096;
    call(numbers);
  }
}

template <const auto& Query> void throughCpp(benchmark::State& state) {
  const BoundEstimator bound = builtinRegistry().bind(Query.vertex, Target::named(Query.target),
                                                      {Query.fields.begin(), Query.fields.end()});
  overNumbers<Query.fields.size()>(state, [&](const auto& numbers) {
    benchmark::DoNotOptimize(std::apply(bound, numbers).cycles);
  });
}

template <const auto& Query> void throughC(benchmark::State& state) {
  VcostRegistry* registry = nullptr;
  VcostTarget* target = nullptr;
  VcostBound* bound = nullptr;
  const auto check = [](const VcostError* error) {
    if (error != nullptr) {
      throw std::runtime_error(vcostErrorMessage(error));
    }
  };
  check(vcostRegistryCreate(&registry));
  check(vcostTargetLoad(registry, Query.target, &target));
  check(vcostBind(registry, Query.vertex, target, Query.fields.data(), Query.fields.size(), nullptr,
                  0, &bound));
  overNumbers<Query.fields.size()>(state, [&, bound](const auto& numbers) {
    VcostResult result;
    check(vcostBoundCall(bound, numbers.data(), numbers.size(), &result));
    benchmark::DoNotOptimize(result.cycles);
  });
  vcostBoundFree(bound);
  vcostTargetFree(target);
  vcostRegistryFree(registry);
}

BENCHMARK(throughCpp<kAddQuery>)->Name("C API, BinaryOp1D/baseline");
BENCHMARK(throughC<kAddQuery>)->Name("C API, BinaryOp1D/through C");
BENCHMARK(throughCpp<kSwishQuery>)->Name("C API, NonLinearity1D/baseline");
BENCHMARK(throughC<kSwishQuery>)->Name("C API, NonLinearity1D/through C");
BENCHMARK(throughCpp<kMatmulQuery>)->Name("C API, gpu::Matmul/baseline");
BENCHMARK(throughC<kMatmulQuery>)->Name("C API, gpu::Matmul/through C");

} // namespace
} // namespace vcost::bench
