// A bound query against its bare formula.

#include "opaque.hpp"
#include "poplin/conv_amp.hpp"
#include "popnn/non_linearity.hpp"
#include "popops/reduction_kernels.hpp"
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

/// Varies the first element of `list`.
template <typename Query>
void overLists(benchmark::State& state, std::vector<std::uint64_t> list, const Query& query) {
  overSizes(state, [&](std::uint64_t size) {
    list[0] = size;
    benchmark::ClobberMemory();
    return query(list);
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
  overLists(state, {0, 64, 7, 300},
            [&, type = opaque(Type::Half), function = opaque(NonLinearity::Swish)](List rows) {
              return popnn::forward2D(ipu, type, function, false, rows);
            });
}
BENCHMARK(bare2D)->Name("NonLinearity2D/baseline");

void bound2D(benchmark::State& state) {
  overLists(state, {0, 64, 7, 300}, bindOnIpu2("NonLinearity2D<half,SWISH>", {"data"}));
}
BENCHMARK(bound2D)->Name("NonLinearity2D/bound");

void bareColumns(benchmark::State& state) {
  const IpuTarget ipu = Target::named("ipu2").ipu();
  const popops::Reduction reduction{opaque(popops::ReduceOp::Add), opaque(Type::Float),
                                    opaque(Type::Half), opaque(false)};
  overLists(state, {0, 9, 4}, [&](List counts) {
    return popops::reduceColumns(ipu, reduction, {2 * (counts[0] + 1), counts[1] + 1, 1}, false);
  });
}
BENCHMARK(bareColumns)->Name("Reduce/baseline");

void boundColumns(benchmark::State& state) {
  overLists(state, {0, 9, 4},
            bindOnIpu2("Reduce<ReduceAdd,float,half,false,STRIDED_REDUCE>", {"countsAndStrides"}));
}
BENCHMARK(boundColumns)->Name("Reduce/bound");

void bareContinuous(benchmark::State& state) {
  const IpuTarget ipu = Target::named("ipu2").ipu();
  const popops::Reduction reduction{opaque(popops::ReduceOp::Add), opaque(Type::Float),
                                    opaque(Type::Half), opaque(false)};
  overSizes(state, [&, outputsM1 = opaque(15U)](std::uint64_t size) {
    return popops::continuousReduce(ipu, reduction, outputsM1, size);
  });
}
BENCHMARK(bareContinuous)->Name("ContinuousReduce/baseline");

void boundContinuous(benchmark::State& state) {
  overSizes(state, bindOnIpu2("ContinuousReduce<ReduceAdd,float,half,false>", {"numPartials"},
                              {{"numOutputsM1", 15}}));
}
BENCHMARK(boundContinuous)->Name("ContinuousReduce/bound");

/// A 3x3 kernel: a row for each of its positions and each of six workers.
template <typename Query> void overWorklists(benchmark::State& state, const Query& query) {
  std::vector<std::vector<std::uint64_t>> worklists(std::size_t{9} * 6, {0, 5, 0});
  overSizes(state, [&](std::uint64_t size) {
    worklists[0][1] = size;
    benchmark::ClobberMemory();
    return query(worklists);
  });
}

void bareConvolution(benchmark::State& state) {
  const IpuTarget ipu = Target::named("ipu2").ipu();
  poplin::Nx1Conv conv{.amp = {Type::Half, Type::Half, true, false, 16, 4},
                       .groups = {1, 2, 1},
                       .inChansPerGroup = 16,
                       .outChansPerGroup = 16,
                       .kernelOuterSize = 3,
                       .kernelInnerElements = 3,
                       .ampKernelHeight = 1,
                       .partialsPerGroup = 768};
  benchmark::DoNotOptimize(&conv);
  overWorklists(state, [&](Rows worklists) { return poplin::nx1Cost(conv, ipu, worklists); });
}
BENCHMARK(bareConvolution)->Name("ConvPartialnx1/baseline");

void boundConvolution(benchmark::State& state) {
  overWorklists(state, bindOnIpu2("ConvPartialnx1<half,half,true,false,16,4,false>", {"worklists"},
                                  {{"numConvGroupsM1", 0},
                                   {"numInGroups", 2},
                                   {"numOutGroupsM1", 0},
                                   {"inChansPerGroup", 16},
                                   {"outChansPerGroup", 16},
                                   {"kernelOuterSizeM1", 2},
                                   {"kernelInnerElementsM1", 2},
                                   {"ampKernelHeightM1", 0},
                                   {"zerosInfo", 768}}));
}
BENCHMARK(boundConvolution)->Name("ConvPartialnx1/bound");

/// A GPU matmul tries every tile, and should still take at most twice as long as that convolution.
void boundGpuMatmul(benchmark::State& state) {
  const BoundEstimator bound =
      builtinRegistry().bind("gpu::Matmul<bf16>", Target::named("h100"), {"m", "n", "k"});
  overSizes(state, [&](std::uint64_t size) { return bound(size, 4096, 1024); });
}
BENCHMARK(boundConvolution)->Name("gpu::Matmul/baseline");
BENCHMARK(boundGpuMatmul)->Name("gpu::Matmul/bound");

} // namespace
} // namespace vcost::bench
