// A bound query through the C API, against the same through C++.

#include "vcost/builtin.hpp"
#include "vcost/vcost.h"

#include <benchmark/benchmark.h>
#include <dlfcn.h>

#include <array>
#include <stdexcept>

namespace vcost::bench {
namespace {

/// The library is opened, not linked: its protobuf would clash with this program's static one.
template <typename Function> Function* cFunction(const char* name) {
  void* library = dlopen(VCOST_C_LIBRARY, RTLD_NOW | RTLD_LOCAL);
  void* function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function == nullptr) {
    throw std::runtime_error(std::string(VCOST_C_LIBRARY " does not give ") + name);
  }
  return reinterpret_cast<Function*>(function);
}
#define VCOST_C(name) cFunction<decltype(name)>(#name)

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
      throw std::runtime_error(VCOST_C(vcostErrorMessage)(error));
    }
  };
  check(VCOST_C(vcostRegistryCreate)(&registry));
  check(VCOST_C(vcostTargetLoad)(registry, Query.target, &target));
  check(VCOST_C(vcostBind)(registry, Query.vertex, target, Query.fields.data(), Query.fields.size(),
                           nullptr, 0, &bound));
  auto* const call = VCOST_C(vcostBoundCall);
  overNumbers<Query.fields.size()>(state, [&, bound](const auto& numbers) {
    VcostResult result;
    check(call(bound, numbers.data(), numbers.size(), &result));
    benchmark::DoNotOptimize(result.cycles);
  });
  VCOST_C(vcostBoundFree)(bound);
  VCOST_C(vcostTargetFree)(target);
  VCOST_C(vcostRegistryFree)(registry);
}

BENCHMARK(throughCpp<kAddQuery>)->Name("C API, BinaryOp1D/baseline");
BENCHMARK(throughC<kAddQuery>)->Name("C API, BinaryOp1D/through C");
BENCHMARK(throughCpp<kSwishQuery>)->Name("C API, NonLinearity1D/baseline");
BENCHMARK(throughC<kSwishQuery>)->Name("C API, NonLinearity1D/through C");
BENCHMARK(throughCpp<kMatmulQuery>)->Name("C API, gpu::Matmul/baseline");
BENCHMARK(throughC<kMatmulQuery>)->Name("C API, gpu::Matmul/through C");

} // namespace
} // namespace vcost::bench
