#pragma once

// Convolution with the SLIC (slim convolution) instructions, for few channels in each group. The
// kernel is cut into sub-kernels of one row by the window's width, and each takes a pass.

#include "poplin/conv_work.hpp"
#include "poplin/loop_nest.hpp"

namespace vcost::poplin {

/// The assembly vertex takes this many conv groups in one pass.
inline constexpr Count kSlicGroupsPerPass = 4;

struct SlicConv {
  Type input;
  Type partials;
  Count stride;
  Count chains;
  Count groupsSideBySide; ///< Conv groups that share the vector.
  Count convGroups;       ///< Sets of those.
  Count subKernels;

  /// Two chains that make half partials write two outputs, which are then merged.
  [[nodiscard]] bool merges() const { return chains == 2 && partials == Type::Half; }
  [[nodiscard]] bool isWide() const {
    return input == Type::Half && groupsSideBySide > kSlicGroupsPerPass;
  }
  [[nodiscard]] Count passesPerSubKernel() const {
    return isWide() ? groupsSideBySide / kSlicGroupsPerPass : 1;
  }
};

using SlicSweep = RunCost<7>;

/// One sweep along a run. The pass for the first sub-kernel also zeroes the partials.
struct SlicSweeps {
  SlicSweep zeroing;
  SlicSweep accumulating;
  SlicSweep strided; ///< Zeroing or not.
};

inline constexpr SlicSweeps kHalfSlicSweeps{
    .zeroing = {.byLength = {13, 13, 15, 16, 17, 15, 16}, .next = 1},
    .accumulating = {.byLength = {17, 13, 19, 20, 21, 15, 16}, .next = 1},
    .strided = {.byLength = {15, 13, 15, 15, 17, 19, 21}, .next = 2}};
inline constexpr SlicSweeps kMergingSlicSweeps{
    .zeroing = {.byLength = {13, 13, 15, 16, 17, 18, 16}, .next = 1},
    .accumulating = {.byLength = {17, 13, 19, 20, 21, 22, 19}, .next = 1},
    .strided = kHalfSlicSweeps.strided};
inline constexpr SlicSweeps kQuarterSlicSweeps{
    .zeroing = {.byLength = {8, 11, 13, 17, 18, 14, 15}, .next = 1},
    .accumulating = {.byLength = {20, 28, 30, 33, 33, 30, 31}, .next = 1},
    .strided = {.byLength = {12, 9, 12, 13, 15, 17, 19}, .next = 2}};

/// Worker cycles of one run, in one kind of pass.
struct SlicRunCost {
  Count setup;
  Count sweeps;
  const SlicSweep* sweep;

  [[nodiscard]] Count operator()(Count length) const { return setup + sweeps * (*sweep)(length); }
};

/// The worker code of one variant.
struct SlicWorker {
  Count entry; ///< Of each pass.
  Count runSetup;
  Count zeroingExit = 1; ///< The branch that leaves a run which zeroes.
  Count sweepsPerRun;
  const SlicSweeps* sweeps = &kHalfSlicSweeps;

  [[nodiscard]] SlicRunCost zeroingRun(Count stride) const {
    return {runSetup + zeroingExit, sweepsPerRun,
            stride == 1 ? &sweeps->zeroing : &sweeps->strided};
  }
  [[nodiscard]] SlicRunCost accumulatingRun(Count stride) const {
    return {runSetup, sweepsPerRun, stride == 1 ? &sweeps->accumulating : &sweeps->strided};
  }
};

[[nodiscard]] inline const SlicWorker& slicWorkerOf(const SlicConv& conv) {
  static constexpr SlicWorker kFourChains{.entry = 17, .runSetup = 10, .sweepsPerRun = 1};
  static constexpr SlicWorker kWide{.entry = 21, .runSetup = 10, .sweepsPerRun = 1};
  static constexpr SlicWorker kFloatPartials{.entry = 17, .runSetup = 11, .sweepsPerRun = 2};
  static constexpr SlicWorker kMerging{
      .entry = 19, .runSetup = 9, .sweepsPerRun = 2, .sweeps = &kMergingSlicSweeps};
  static constexpr SlicWorker kQuarter{.entry = 20,
                                       .runSetup = 24,
                                       .zeroingExit = 0,
                                       .sweepsPerRun = 2,
                                       .sweeps = &kQuarterSlicSweeps};
  if (conv.input == Type::Quarter) {
    return kQuarter;
  }
  if (conv.chains == 2) {
    return conv.merges() ? kMerging : kFloatPartials;
  }
  return conv.isWide() ? kWide : kFourChains;
}

/// Tile cycles to merge the two outputs, once for each set of conv groups.
[[nodiscard]] inline Count slicMergingCycles(const SlicConv& conv, Count positions) {
  constexpr Count kEntry = 2;
  constexpr Count kPerPosition = 2;
  return conv.merges() ? kEntry + kPerPosition * positions : 0;
}

/// The supervisor of the assembly vertex, which takes half inputs.
struct SlicAssemblySupervisor {
  Count entry;
  UnevenLoop convGroup;
  UnevenLoop subKernel;
  UnevenLoop pass{}; ///< Only the wide variant has a loop of passes.

  /// With several conv groups side by side, the workers first spread the weights out.
  [[nodiscard]] static Count weightLoadCycles(const SlicConv& conv, const IpuTarget& ipu) {
    constexpr Count kDirectLoad = 34;
    constexpr Count kLoadAfterSpreading = 37;
    constexpr Count kSpreadingTwo = 12;
    constexpr Count kSpreadingFour = 10;
    constexpr Count kFindingTheFour = 1;
    if (conv.groupsSideBySide == 1) {
      return kDirectLoad;
    }
    const Count spreading = conv.groupsSideBySide == 2
                                ? kSpreadingTwo
                                : kSpreadingFour + ipu::when(conv.isWide(), kFindingTheFour);
    return ipu::onAllWorkers(ipu, kLoadAfterSpreading, spreading);
  }

  /// The two nests stand side by side, which is a slip: the second is inside the first.
  [[nodiscard]] Count cycles(const SlicConv& conv, const IpuTarget& ipu) const {
    return LoopNest(ipu).run(entry).loop(conv.convGroups, convGroup).cycles() +
           LoopNest(ipu)
               .loop(conv.subKernels, subKernel)
               .loop(conv.passesPerSubKernel(), pass)
               .run(weightLoadCycles(conv, ipu))
               .cycles();
  }
};

/// The supervisor of the compiled vertex, which takes quarter inputs.
struct SlicCompiledSupervisor {
  static constexpr Count kEntry = 43;
  static constexpr SupervisorCode kConvGroup{.cycles = 15, .stalls = 13};
  static constexpr UnevenLoop kSubKernel{.first = {.cycles = 12, .stalls = 12},
                                         .later = {.cycles = 8, .stalls = 11}};
  static constexpr Count kWeightLoad = 38;

  [[nodiscard]] static Count cycles(const SlicConv& conv, const IpuTarget& ipu) {
    return LoopNest(ipu)
        .run(kEntry)
        .loop(conv.convGroups, kConvGroup)
        .loop(conv.subKernels, kSubKernel)
        .run(kWeightLoad)
        .cycles();
  }
};

[[nodiscard]] inline Count slicSupervisorCycles(const SlicConv& conv, const IpuTarget& ipu) {
  static constexpr SlicAssemblySupervisor kPlain{
      .entry = 28, .convGroup = branchingLoop(15), .subKernel = branchingLoop(20)};
  static constexpr SlicAssemblySupervisor kMerging{
      .entry = 25, .convGroup = branchingLoop(12), .subKernel = branchingLoop(16)};
  static constexpr SlicAssemblySupervisor kWide{.entry = 28,
                                                .convGroup = branchingLoop(23),
                                                .subKernel = branchingLoop(15),
                                                .pass = branchingLoop(21)};
  if (conv.input == Type::Quarter) {
    return SlicCompiledSupervisor::cycles(conv, ipu);
  }
  if (conv.isWide()) {
    return kWide.cycles(conv, ipu);
  }
  return (conv.merges() ? kMerging : kPlain).cycles(conv, ipu);
}

} // namespace vcost::poplin
