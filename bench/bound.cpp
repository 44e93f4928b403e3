// A bound query, and a column of them, against the bare formula.

#include "core/instance.hpp"
#include "opaque.hpp"
#include "poplin/conv_amp.hpp"
#include "popnn/non_linearity.hpp"
#include "popops/binary.hpp"
#include "popops/reduction_kernels.hpp"
#include "vcost/builtin.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <vector>

namespace vcost::bench {
namespace {

using popnn::NonLinearity;

template <typename Query> void overSizes(benchmark::State& state, const Query& query) {
  benchmark::DoNotOptimize(query(1)); // The first query on a target may prepare its tables.
  std::uint64_t step = 0;
  for ([[maybe_unused]] auto _ : state) {
    benchmark::DoNotOptimize(query(1 + (step += 37) % 4096));
  }
}

/// The same sizes as a column. An iteration is one candidate.
void overColumn(benchmark::State& state, const BoundEstimator& bound) {
  constexpr std::size_t kCandidates = 4096;
  std::vector<std::uint64_t> sizes(kCandidates);
  std::generate(sizes.begin(), sizes.end(),
                [step = std::uint64_t{0}]() mutable { return 1 + (step += 37) % 4096; });
  std::vector<std::uint64_t> cycles(kCandidates);
  bound.column({sizes}, cycles);
  while (state.KeepRunningBatch(kCandidates)) {
    benchmark::DoNotOptimize(bound.column({sizes}, cycles));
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

BoundEstimator bind1D() { return bindOnIpu2("NonLinearity1D<half,SWISH>", {"data"}); }

void bound1D(benchmark::State& state) { overSizes(state, bind1D()); }
BENCHMARK(bound1D)->Name("NonLinearity1D/bound");

void column1D(benchmark::State& state) { overColumn(state, bind1D()); }
BENCHMARK(column1D)->Name("NonLinearity1D/column");

void bareBinary(benchmark::State& state) {
  const IpuTarget ipu = Target::named("ipu2").ipu();
  overSizes(state, [&, op = opaque(popops::BinaryOp::Add),
                    type = opaque(Type::Float)](std::uint64_t size) {
    const popops::SharedWork work = popops::binaryWork(ipu, op, type, false, size);
    return Estimate{.cycles = ipu::onAllWorkers(ipu, work.supervisor, work.setup + work.loop),
                    .flops = popops::flopsOf(op, type, size)};
  });
}
BENCHMARK(bareBinary)->Name("BinaryOp1D/baseline");

BoundEstimator bindBinary() { return bindOnIpu2("BinaryOp1D<ADD,float>", {"in1"}); }

void boundBinary(benchmark::State& state) { overSizes(state, bindBinary()); }
BENCHMARK(boundBinary)->Name("BinaryOp1D/bound");

void columnBinary(benchmark::State& state) { overColumn(state, bindBinary()); }
BENCHMARK(columnBinary)->Name("BinaryOp1D/column");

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

BoundEstimator bindContinuous() {
  return bindOnIpu2("ContinuousReduce<ReduceAdd,float,half,false>", {"numPartials"},
                    {{"numOutputsM1", 15}});
}

void boundContinuous(benchmark::State& state) { overSizes(state, bindContinuous()); }
BENCHMARK(boundContinuous)->Name("ContinuousReduce/bound");

void columnContinuous(benchmark::State& state) { overColumn(state, bindContinuous()); }
BENCHMARK(columnContinuous)->Name("ContinuousReduce/column");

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
BENCHMARK(boundConvolution)->Name("gpu::Matmul over ConvPartialnx1/baseline");
BENCHMARK(boundGpuMatmul)->Name("gpu::Matmul over ConvPartialnx1/bound");

/// This formula reads its fields throughout, so its baseline is the estimator on a query that is
/// kept ready and never checked.
void bareGpuMatmul(benchmark::State& state) {
  const VertexType vertex = builtinRegistry().resolve("gpu::Matmul<bf16>");
  const Target h100 = Target::named("h100");
  const detail::Instance& instance = detail::Instance::of(vertex);
  detail::Query query(instance.frame, instance.schema->table(), nullptr);
  instance.schema->fill(Fields{{"m", 1}, {"n", 4096}, {"k", 1024}}, query);
  const std::size_t rows = instance.schema->bucketOf(instance.schema->slotOf("m"));
  overSizes(state, [&](std::uint64_t size) {
    query.give(rows, size);
    return instance.run(query, h100);
  });
}
BENCHMARK(bareGpuMatmul)->Name("gpu::Matmul/baseline");
BENCHMARK(boundGpuMatmul)->Name("gpu::Matmul/bound");

} // namespace
} // namespace vcost::bench
