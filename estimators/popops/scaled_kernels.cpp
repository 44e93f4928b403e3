#include "popops/scaled_kernels.hpp"

#include "common/remainders.hpp"
#include "popops/elementwise.hpp"
#include "vcost/detail/pointers.hpp"

namespace vcost::popops {
namespace {

using namespace ipu;

constexpr Count kScaledAddFlops = 2;
constexpr Count kMixedAxpbyFlops = 3;

/// Half data with two float scales has a kernel of its own, which works on pairs of elements.
constexpr bool isMixedAxpby(ScaledKernel kernel) {
  return scalesBoth(kernel.op) && kernel.aType == Type::Half && kernel.scaleType == Type::Float;
}

constexpr bool isFloatAxpby(ScaledKernel kernel) {
  return scalesBoth(kernel.op) && kernel.aType == Type::Float;
}

constexpr Count mixedAxpbyRunCycles(Count elements) {
  constexpr Count kInPipeline = 4;
  if (elements > kInPipeline) {
    return 15 + 5 * ((elements - kInPipeline) / 2) + when(elements % 2 == 1, 9);
  }
  constexpr BranchedTail kShortRun{.any = 5, .pair = 8, .odd = 9};
  return 6 + kShortRun.cycles(elements % kInPipeline);
}

Estimate mixedAxpby1D(const Vertex& v, const IpuTarget& ipu, bool constrained) {
  constexpr Count kSupervisor = 59;
  constexpr Count kAccuracyCheck = 90;
  const Count elements = v.number("A");
  const Count workers = ipu.workerContexts;
  const Count leftover = elements % workers;
  const Count share = elements / workers / 2 * 2;

  // Workers up to the one that takes the leftover get a pair more. A short run can cost more than a
  // longer one, so each kind of worker that exists is priced.
  const Count finisher = elements / workers % workers + ceilDiv(leftover, 2);
  const Count before = when(finisher > 0, mixedAxpbyRunCycles(share + 2));
  const Count finishing = when(finisher < workers, 1 + mixedAxpbyRunCycles(share + 2 + leftover));
  const Count after = when(finisher + 1 < workers, mixedAxpbyRunCycles(share));

  const SharedWork work{.supervisor = kSupervisor + kAccuracyCheck + when(constrained, 6) +
                                      when(v.layout("A") == Layout::ScaledPtr64, 8) +
                                      when(leftover == 0, 5),
                        .setup = 19,
                        .loop = max(finishing, max(before, after))};
  return {.cycles = work.cycles(v, ipu), .flops = kMixedAxpbyFlops * elements};
}

Estimate mixedAxpby2D(const Vertex& v, bool constrained) {
  const List rowSizes = v.list("A");
  const Count setup = constrained ? 23 : 22;
  const Count perRow = 5 + when(v.layout("A", 1) == Layout::ShortSpan, 2) +
                       when(v.layout("B", 1) == Layout::ScaledPtr64, 1);
  return {.cycles = setup + perRow * sumOverRows(rowSizes, mixedAxpbyRunCycles),
          .flops = kMixedAxpbyFlops * rowSizes.size()};
}

/// The supervisor does the work itself: three elements a pass, then the rest one at a time.
constexpr Count scaledIntegers1D(Count elements, ScaledOp op) {
  const Run run = inVectors(elements, 3);
  return 73 + when(op == ScaledOp::Subtract, 1) + 26 * (run.vectors + run.leftover);
}

Count scaledIntegers2D(List rowSizes, ScaledOp op) {
  return 9 + when(op == ScaledOp::Subtract, 1) +
         sumOverRows(rowSizes, [](Count size) { return 7 + 5 * size; });
}

Count scaledSupervisorCycles(const Vertex& v, ScaledKernel kernel, Count leftover) {
  const Layout aLayout = v.layout("A");
  const Count common = 57 + when(aLayout == Layout::ScaledPtr64, 6) + when(leftover != 0, 6);
  if (kernel.op == ScaledOp::AxPlusBy) {
    return common + 12 + unpackCycles(aLayout) + unpackCycles(v.layout("B"));
  }
  return common + when(kernel.op == ScaledOp::Subtract, kernel.aType == kernel.bType ? 7 : 8);
}

constexpr Count scaledCyclesPerVector(const IpuTarget& ipu, ScaledKernel kernel, Count vectors) {
  constexpr Count kShortestFastLoop = 16;
  const bool sameTypes = kernel.aType == kernel.bType;
  const Count loadedTogether = vectors >= kShortestFastLoop ? 1 : 2;
  const Count loadedApart = sameTypes ? 3 : 4;
  return (kernel.constrained ? loadedTogether : loadedApart) -
         when(ipu.assumeInterleavedMemory && sameTypes, 1);
}

/// What the workers do with floating-point data.
SharedWork scaledWorkers(const IpuTarget& ipu, ScaledKernel kernel, Run run) {
  if (kernel.aType == Type::Half && kernel.bType == Type::Float) {
    constexpr PipelinedLoop kLoop{.first = 9, .next = 5};
    constexpr BranchedTail kTail{.any = 4, .pair = 5, .odd = 6};
    return {.setup = 19,
            .loop = slowestWhenDealt(kLoop, run.vectors, ipu.workerContexts,
                                     1 + kTail.cycles(run.leftover))};
  }
  const Count share = run.vectors / ipu.workerContexts;
  if (isFloatAxpby(kernel)) {
    constexpr PipelinedLoop kLoop{.first = 6, .next = 3};
    return {.setup = 18, .loop = kLoop.cycles(share) + when(run.leftover != 0, 5)};
  }
  constexpr BranchedTail kHalfTail{.any = 5, .pair = 7};
  const PipelinedLoop loop{.first = 6, .next = scaledCyclesPerVector(ipu, kernel, share)};
  const Count tail = kernel.aType == Type::Float
                         ? when(run.leftover != 0, 8)
                         : kHalfTail.cycles(run.leftover) + when(run.leftover == 3, 6);
  return {.setup = 19, .loop = loop.cycles(share) + tail};
}

} // namespace

Estimate scaled1D(const Vertex& v, const IpuTarget& ipu, ScaledKernel kernel) {
  if (isMixedAxpby(kernel)) {
    return mixedAxpby1D(v, ipu, kernel.constrained);
  }
  const Count elements = v.number("A");
  if (!isFloating(kernel.aType)) {
    return {.cycles = scaledIntegers1D(elements, kernel.op)};
  }
  const Run run = inVectors(elements, ipu.vectorWidth(kernel.aType));
  SharedWork work = scaledWorkers(ipu, kernel, run);
  work.supervisor = scaledSupervisorCycles(v, kernel, run.leftover);
  return {.cycles = work.cycles(v, ipu), .flops = kScaledAddFlops * elements};
}

Estimate scaled2D(const Vertex& v, const IpuTarget& ipu, ScaledKernel kernel) {
  if (isMixedAxpby(kernel)) {
    return mixedAxpby2D(v, kernel.constrained);
  }
  const List rowSizes = v.list("A");
  if (!isFloating(kernel.aType)) {
    return {.cycles = scaledIntegers2D(rowSizes, kernel.op)};
  }
  const Count setup =
      10 + when(kernel.op == ScaledOp::Subtract, 2) + when(kernel.op == ScaledOp::AxPlusBy, 6);
  const Count perRow = 15 + when(v.layout("A") == Layout::ShortSpan, unpackCycles(v.layout("B")));
  const Count saved = when(kernel.constrained, 1) + when(ipu.assumeInterleavedMemory, 1);
  const Count perVector = isFloatAxpby(kernel) ? 3 : 3 - saved;
  const PipelinedLoop loop{.first = 5 + perVector, .next = perVector};
  const BranchedTail tail = kernel.aType == Type::Float
                                ? BranchedTail{.any = 7}
                                : BranchedTail{.any = 4, .pair = 6, .odd = 7};
  const Count rows = sumOverRows(rowSizes, [&](Count size) {
    const Run run = inVectors(size, ipu.vectorWidth(kernel.aType));
    return perRow + loop.cycles(run.vectors) + tail.cycles(run.leftover);
  });
  return {.cycles = setup + rows, .flops = kScaledAddFlops * sum(rowSizes)};
}

} // namespace vcost::popops
