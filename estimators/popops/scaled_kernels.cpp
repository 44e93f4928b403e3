#include "popops/scaled_kernels.hpp"

#include "common/pointers.hpp"
#include "common/remainders.hpp"
#include "popops/elementwise.hpp"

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
  constexpr Count kShortEntry = 6;
  constexpr BranchedTail kShortRun{.any = 5, .pair = 8, .odd = 9};
  constexpr Count kFillAndDrain = 15;
  constexpr Count kPerPair = 5;
  if (elements <= kInPipeline) {
    return kShortEntry + kShortRun.cycles(elements % kInPipeline);
  }
  const Run pairs = inVectors(elements - kInPipeline, 2);
  return kFillAndDrain + kPerPair * pairs.vectors + when(pairs.leftover != 0, kShortRun.odd);
}

Estimate mixedAxpby1D(const Vertex& v, const IpuTarget& ipu, bool constrained) {
  constexpr Count kSupervisor = 59;
  constexpr Count kAccuracyCheck = 90; // Whether half scales would do.
  constexpr Count kConstrainedEntry = 6;
  constexpr Count kUnpackScaledPointers = 8;
  constexpr Count kSkipLeftover = 5;
  constexpr Count kWorkerSetup = 19;
  constexpr Count kTakeLeftover = 1;

  const Count elements = v.number("A");
  const Count workers = ipu.workerContexts;
  const Count leftover = elements % workers;
  const Count share = elements / workers / 2 * 2;

  // Workers up to the one that takes the leftover get a pair more. A short run can cost more than a
  // longer one, so each kind of worker that exists is priced.
  const Count finisher = elements / workers % workers + ceilDiv(leftover, 2);
  const Count before = when(finisher > 0, mixedAxpbyRunCycles(share + 2));
  const Count finishing =
      when(finisher < workers, kTakeLeftover + mixedAxpbyRunCycles(share + 2 + leftover));
  const Count after = when(finisher + 1 < workers, mixedAxpbyRunCycles(share));

  const SharedWork work{.supervisor =
                            kSupervisor + kAccuracyCheck + when(constrained, kConstrainedEntry) +
                            when(v.layout("A") == Layout::ScaledPtr64, kUnpackScaledPointers) +
                            when(leftover == 0, kSkipLeftover),
                        .setup = kWorkerSetup,
                        .loop = max(finishing, max(before, after))};
  return {.cycles = work.cycles(v, ipu), .flops = kMixedAxpbyFlops * elements};
}

Estimate mixedAxpby2D(const Vertex& v, bool constrained) {
  constexpr Count kEntry = 22;
  constexpr Count kConstrainedEntry = 1;
  constexpr Count kPerRow = 5;
  constexpr Count kUnpackShortSpan = 2;
  constexpr Count kUnpackScaledPointer = 1;

  const List rowSizes = v.list("A");
  const Count perRow = kPerRow + when(v.layout("A", 1) == Layout::ShortSpan, kUnpackShortSpan) +
                       when(v.layout("B", 1) == Layout::ScaledPtr64, kUnpackScaledPointer);
  // A slip: the overhead of a row multiplies its run, and is not added to it.
  const Count rows = perRow * sumOverRows(rowSizes, mixedAxpbyRunCycles);
  return {.cycles = kEntry + when(constrained, kConstrainedEntry) + rows,
          .flops = kMixedAxpbyFlops * rowSizes.size()};
}

constexpr Count kNegateIntegerScale = 1;

/// The supervisor does the work itself: several elements a pass, then the rest one at a time.
constexpr Count scaledIntegers1D(Count elements, ScaledOp op) {
  constexpr Count kEntry = 73;
  constexpr Count kElementsPerPass = 3;
  constexpr Count kPerPass = 26;
  const Run run = inVectors(elements, kElementsPerPass);
  return kEntry + when(op == ScaledOp::Subtract, kNegateIntegerScale) +
         kPerPass * (run.vectors + run.leftover);
}

Count scaledIntegers2D(List rowSizes, ScaledOp op) {
  constexpr Count kEntry = 9;
  constexpr Count kPerRow = 7;
  constexpr Count kPerElement = 5;
  return kEntry + when(op == ScaledOp::Subtract, kNegateIntegerScale) + kPerRow * rowSizes.size() +
         kPerElement * sum(rowSizes);
}

Count scaledSupervisorCycles(const Vertex& v, ScaledKernel kernel, Count leftover) {
  constexpr Count kEntry = 57;
  constexpr Count kUnpackScaledPointer = 6;
  constexpr Count kAssignLeftover = 6;
  constexpr Count kSecondScale = 12;
  constexpr Count kNegateScale = 7;
  constexpr Count kNegateMixedScale = 8;

  const Layout aLayout = v.layout("A");
  const Count common = kEntry + when(aLayout == Layout::ScaledPtr64, kUnpackScaledPointer) +
                       when(leftover != 0, kAssignLeftover);
  if (kernel.op == ScaledOp::AxPlusBy) {
    return common + kSecondScale + unpackCycles(aLayout) + unpackCycles(v.layout("B"));
  }
  return common + when(kernel.op == ScaledOp::Subtract,
                       kernel.aType == kernel.bType ? kNegateScale : kNegateMixedScale);
}

// A vector takes a load of A, a load of B and a store, and some of those can share a cycle.
constexpr Count kSeparateAccesses = 3;
constexpr Count kSharedAccess = 1;

constexpr Count scaledCyclesPerVector(const IpuTarget& ipu, ScaledKernel kernel, Count vectors) {
  constexpr Count kShortestFastLoop = 16; // It overlaps the store too.
  constexpr Count kConvertB = 1;
  const bool sameTypes = kernel.aType == kernel.bType;
  const Count loadedTogether =
      kSeparateAccesses - kSharedAccess - when(vectors >= kShortestFastLoop, kSharedAccess);
  const Count loadedApart = kSeparateAccesses + when(!sameTypes, kConvertB);
  return (kernel.constrained ? loadedTogether : loadedApart) -
         when(ipu.assumeInterleavedMemory && sameTypes, kSharedAccess);
}

/// The workers that add a float B to a half A.
SharedWork scaledNarrowingWorkers(const IpuTarget& ipu, Run run) {
  constexpr Count kSetup = 19;
  constexpr PipelinedLoop kLoop{.first = 9, .next = 5};
  constexpr Count kTestLeftover = 1;
  constexpr BranchedTail kTail{.any = 4, .pair = 5, .odd = 6};
  return {.setup = kSetup,
          .loop = slowestWhenDealt(kLoop, run.vectors, ipu.workerContexts,
                                   kTestLeftover + kTail.cycles(run.leftover))};
}

/// What the workers do with floating-point data.
SharedWork scaledWorkers(const IpuTarget& ipu, ScaledKernel kernel, Run run) {
  constexpr Count kFirstVector = 6;
  constexpr Count kAxpbySetup = 18;
  constexpr BranchedTail kAxpbyTail{.any = 5};
  constexpr Count kSetup = 19;
  constexpr BranchedTail kFloatTail{.any = 8};
  constexpr BranchedTail kHalfTail{.any = 5, .pair = 7};
  constexpr Count kThirdHalf = 6;

  if (kernel.aType == Type::Half && kernel.bType == Type::Float) {
    return scaledNarrowingWorkers(ipu, run);
  }
  const Count share = run.vectors / ipu.workerContexts;
  if (isFloatAxpby(kernel)) {
    constexpr PipelinedLoop kLoop{.first = kFirstVector, .next = kSeparateAccesses};
    return {.setup = kAxpbySetup, .loop = kLoop.cycles(share) + kAxpbyTail.cycles(run.leftover)};
  }
  const PipelinedLoop loop{.first = kFirstVector,
                           .next = scaledCyclesPerVector(ipu, kernel, share)};
  const Count tail = kernel.aType == Type::Float
                         ? kFloatTail.cycles(run.leftover)
                         : kHalfTail.cycles(run.leftover) + when(run.leftover == 3, kThirdHalf);
  return {.setup = kSetup, .loop = loop.cycles(share) + tail};
}

Count scaledFloating2D(const Vertex& v, const IpuTarget& ipu, ScaledKernel kernel, List rowSizes) {
  constexpr Count kEntry = 10;
  constexpr Count kNegateScale = 2;
  constexpr Count kSecondScale = 6;
  constexpr Count kPerRow = 15;
  constexpr Count kFillAndDrain = 5;
  constexpr BranchedTail kFloatTail{.any = 7};
  constexpr BranchedTail kHalfTail{.any = 4, .pair = 6, .odd = 7};

  const Count entry = kEntry + when(kernel.op == ScaledOp::Subtract, kNegateScale) +
                      when(kernel.op == ScaledOp::AxPlusBy, kSecondScale);
  const Count perRow =
      kPerRow + when(v.layout("A") == Layout::ShortSpan, unpackCycles(v.layout("B")));
  const Count shared =
      when(kernel.constrained, kSharedAccess) + when(ipu.assumeInterleavedMemory, kSharedAccess);
  const Count perVector = kSeparateAccesses - when(!isFloatAxpby(kernel), shared);
  const PipelinedLoop loop{.first = kFillAndDrain + perVector, .next = perVector};
  const BranchedTail tail = kernel.aType == Type::Float ? kFloatTail : kHalfTail;
  return entry + sumOverRows(rowSizes, [&](Count size) {
           const Run run = inVectors(size, ipu.vectorWidth(kernel.aType));
           return perRow + loop.cycles(run.vectors) + tail.cycles(run.leftover);
         });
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
  return {.cycles = scaledFloating2D(v, ipu, kernel, rowSizes),
          .flops = kScaledAddFlops * sum(rowSizes)};
}

} // namespace vcost::popops
