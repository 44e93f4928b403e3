#pragma once

// Convolution on the AMP (accumulating matrix product) units: the supervisor loads a block of
// weights into them, and the workers stream their runs through.

#include "poplin/conv_work.hpp"
#include "poplin/loop_nest.hpp"

namespace vcost::poplin {

/// The template arguments of an AMP vertex.
struct AmpVariant {
  Type input;
  Type partials;
  bool limited; ///< Its worklists are 16 bits wide, not 32.
  bool loads128Bits;
  Count units;
  Count inputsPerLoad;

  [[nodiscard]] Count weightsPerUnit(const IpuTarget& ipu) const {
    return ipu.convUnitMaxPipelineDepth * inputsPerLoad;
  }

  /// Tile cycles to fill the units with weights from `kernelRows` rows of the kernel.
  [[nodiscard]] Count weightLoadCycles(const IpuTarget& ipu, Count kernelRows) const {
    constexpr Count kShuffledRows = 4; // That many are shuffled on the way in, in narrow loads.
    constexpr Count kNarrowLoadBytes = 8;
    const Count widest = ipu.convUnitCoeffLoadBytesPerCycle;
    const Count bytesPerCycle = loads128Bits ? widest : widest / 2;
    const bool halved = kernelRows == kShuffledRows && bytesPerCycle > kNarrowLoadBytes;
    return units * weightsPerUnit(ipu) * sizeOf(input) /
           (halved ? bytesPerCycle / 2 : bytesPerCycle);
  }
};

using AmpRunCost = RunCost<4>;

inline constexpr RunFormat kAmpRun{
    .numbers = 3,
    .lengthAt = 1,
    .contents = "output offset, positions minus 3, input offset; the difference is signed, so that "
                "0 positions are 65533 in a limited vertex and 4294967293 in another"};

[[noreturn, gnu::cold]] void rejectAmpRunLength(Count stored, bool limited);

/// The positions of a run are stored less this, in two's complement.
inline constexpr Count kAmpRunBias = 3;

[[nodiscard]] constexpr Count ampRunModulus(bool limited) {
  return std::uint64_t{1} << (limited ? 16U : 32U);
}

[[nodiscard]] inline Count ampRunLength(Count stored, bool limited) {
  const Count modulus = ampRunModulus(limited);
  if (stored < modulus / 2) {
    return stored + kAmpRunBias;
  }
  if (stored >= modulus || stored + kAmpRunBias < modulus) {
    rejectAmpRunLength(stored, limited);
  }
  return stored + kAmpRunBias - modulus;
}

/// Tile cycles from starting the workers until the supervisor, which has `meanwhile` cycles of its
/// own to run once the first has finished, can go on.
[[nodiscard]] constexpr Count ampPassCycles(WorkerLoads loads, Count workers, Count meanwhile) {
  return max(workers * loads.most, workers * loads.least + meanwhile);
}

/// Everything about a poplin::ConvPartialnx1 but its worklists. Only the input groups, the input
/// channels and the partials may be zero.
struct Nx1Conv {
  AmpVariant amp;
  ConvGroups groups;
  Count inChansPerGroup;
  Count outChansPerGroup;
  Count kernelOuterSize; ///< Blocks of `ampKernelHeight` rows.
  Count kernelInnerElements;
  Count ampKernelHeight;
  Count partialsPerGroup;

  [[nodiscard]] constexpr Count kernelPositions() const {
    return kernelOuterSize * kernelInnerElements;
  }
  [[nodiscard]] constexpr bool hasInputs() const { return groups.in != 0 && inChansPerGroup != 0; }
};

/// The worker code of the nx1 vertex.
struct Nx1Worker {
  Count entry;
  AmpRunCost run;

  /// Tile cycles at one kernel position, given the workers' cycles in their runs.
  [[nodiscard]] constexpr Count passCycles(WorkerLoads runs, Count workers) const {
    constexpr Count kSupervisorMeanwhile = 9;
    return workers * entry + ampPassCycles(runs, workers, kSupervisorMeanwhile);
  }
};

[[nodiscard]] constexpr Nx1Worker nx1WorkerOf(const AmpVariant& amp) {
  constexpr Nx1Worker kQuarter{.entry = 18, .run = {.byLength = {20, 34, 39, 43}, .next = 4}};
  constexpr Nx1Worker kFloat{.entry = 17, .run = {.byLength = {11, 27, 38, 39}, .next = 8}};
  constexpr Nx1Worker kHalf{.entry = 17, .run = {.byLength = {11, 23, 27, 28}, .next = 4}};
  constexpr Count kHalfPartialsEntry = 1;
  // Where the partials of a position fill this many bytes, a run of two needs a stride of its own.
  constexpr Count kOwnStrideBytes = 32;
  constexpr Count kOwnStride = 1;

  if (amp.input != Type::Half) {
    return amp.input == Type::Float ? kFloat : kQuarter;
  }
  Nx1Worker worker = kHalf;
  worker.entry += ipu::when(amp.partials == Type::Half, kHalfPartialsEntry);
  worker.run.byLength[2] +=
      ipu::when(amp.units * sizeOf(amp.partials) == kOwnStrideBytes, kOwnStride);
  return worker;
}

/// The supervisor of the assembly vertex, which takes half or float inputs. One nest of loops
/// zeroes the partials, and another convolves.
struct Nx1AssemblySupervisor {
  static constexpr Count kEntry = 109;
  static constexpr Count kWorkerSetup = 9; ///< State that each worker works out once and retains.

  static constexpr UnevenLoop kZeroingConvGroup = branchingLoop(0);
  static constexpr UnevenLoop kZeroingOutGroup = branchingLoop(17);

  static constexpr SupervisorCode kConvGroup{16};
  static constexpr SupervisorCode kInGroup{14};
  static constexpr SupervisorCode kOutGroup{14};
  static constexpr SupervisorCode kKernelRow{14};
  static constexpr SupervisorCode kKernelColumn{12};

  /// The code around one load of weights. The common heights have a routine of their own.
  [[nodiscard]] static constexpr SupervisorCode outPass(Count kernelRows) {
    constexpr SupervisorCode kOneRow{18};
    constexpr SupervisorCode kTwoRows{49};
    constexpr SupervisorCode kFourRows{63};
    constexpr ipu::PipelinedLoop kRowByRow{.first = 23, .next = 20};
    switch (kernelRows.value()) {
    case 1:
      return kOneRow;
    case 2:
      return kTwoRows;
    case 4:
      return kFourRows;
    default:
      return {kRowByRow.cycles(kernelRows)};
    }
  }

  [[nodiscard]] static Count cycles(const Nx1Conv& conv, const IpuTarget& ipu, Count outPasses) {
    const Count entry =
        ipu::onAllWorkers(ipu, kEntry, kWorkerSetup + zeroPartialsSetup(conv.amp.partials));
    const Count zeroing = LoopNest(ipu)
                              .loop(conv.groups.conv, kZeroingConvGroup)
                              .loop(conv.groups.out, kZeroingOutGroup)
                              .cycles();
    const Count convolving = LoopNest(ipu)
                                 .loop(conv.groups.conv, kConvGroup)
                                 .loop(conv.groups.in, kInGroup)
                                 .loop(conv.groups.out, kOutGroup)
                                 .loop(conv.kernelOuterSize, kKernelRow)
                                 .loop(conv.kernelInnerElements, kKernelColumn)
                                 .loop(outPasses, outPass(conv.ampKernelHeight))
                                 .run(conv.amp.weightLoadCycles(ipu, conv.ampKernelHeight))
                                 .cycles();
    return entry + zeroing + convolving;
  }
};

/// The supervisor of the compiled vertex, which takes quarter inputs.
struct Nx1CompiledSupervisor {
  static constexpr Count kEntry = 83;
  static constexpr SupervisorCode kConvGroup{.cycles = 7, .stalls = 5};
  static constexpr SupervisorCode kOutGroup{.cycles = 10, .stalls = 8};
  static constexpr SupervisorCode kInGroup{.cycles = 13, .stalls = 8};
  static constexpr SupervisorCode kKernelRow{.cycles = 3, .stalls = 5};
  static constexpr UnevenLoop kKernelColumn{.first = {.cycles = 13, .stalls = 15},
                                            .later = {.cycles = 8, .stalls = 13}};
  static constexpr Count kLoadsPerKernelRow = 2; ///< A slip: there is one for each column.

  [[nodiscard]] static Count cycles(const Nx1Conv& conv, const IpuTarget& ipu) {
    return LoopNest(ipu)
        .run(kEntry)
        .loop(conv.groups.conv, kConvGroup)
        .loop(conv.groups.out, kOutGroup)
        .loop(conv.groups.in, kInGroup)
        .loop(conv.kernelOuterSize, kKernelRow)
        .run(kLoadsPerKernelRow * conv.amp.weightLoadCycles(ipu, conv.ampKernelHeight))
        .loop(conv.kernelInnerElements, kKernelColumn)
        .cycles();
  }
};

/// What the workers do with one pair of groups, summed over the kernel's positions.
struct Nx1Sweep {
  Count cycles;
  Count positions;
};

[[nodiscard]] inline ConvCost nx1Cost(const Nx1Conv& conv, const IpuTarget& ipu, Nx1Sweep sweep) {
  const Count zeroing =
      zeroPartialsCycles(ipu, conv.amp.partials, conv.partialsPerGroup, conv.groups);
  if (!conv.hasInputs()) {
    return {.zeroing = zeroing, .supervisor = Nx1AssemblySupervisor::kEntry};
  }
  const Count outPasses = conv.outChansPerGroup / conv.amp.units;
  return {.zeroing = zeroing,
          .supervisor = conv.amp.input == Type::Quarter
                            ? Nx1CompiledSupervisor::cycles(conv, ipu)
                            : Nx1AssemblySupervisor::cycles(conv, ipu, outPasses),
          .workers = conv.groups.all() * outPasses * sweep.cycles,
          .flops = kFlopsPerConvMac * sweep.positions * conv.groups.all() * conv.inChansPerGroup *
                   conv.outChansPerGroup * conv.ampKernelHeight};
}

/// The nx1 vertex with its worklists as stored. Throws BadField if they are malformed.
[[nodiscard]] inline ConvCost nx1Cost(const Nx1Conv& conv, const IpuTarget& ipu, Rows worklists) {
  Nx1Sweep sweep;
  if (conv.hasInputs()) {
    const Nx1Worker worker = nx1WorkerOf(conv.amp);
    const auto runCycles = [&](Count stored) {
      const Count length = ampRunLength(stored, conv.amp.limited);
      sweep.positions += length;
      return worker.run(length);
    };
    const Count listed = listedWorkers(worklists, conv.kernelPositions(), ipu.workerContexts);
    for (Count first = 0; first != worklists.size(); first += listed) {
      WorkerLoads runs;
      for (Count row = first; row != first + listed; row += 1) {
        runs.add(sumOverRuns(worklists[row], kAmpRun, runCycles));
      }
      // A worker that is not listed ends at once, and the supervisor is never waited for.
      sweep.cycles += listed == ipu.workerContexts
                          ? worker.passCycles(runs, ipu.workerContexts)
                          : ipu.workerContexts * (worker.entry + runs.most);
    }
  }
  return nx1Cost(conv, ipu, sweep);
}

/// The nx1 vertex with the same work at every kernel position.
[[nodiscard]] inline ConvCost nx1Cost(const Nx1Conv& conv, const IpuTarget& ipu,
                                      const PlainWork& work) {
  const Nx1Worker worker = nx1WorkerOf(conv.amp);
  const WorkerLoads runs = work.cutAtRows(ipu.workerContexts, worker.run);
  return nx1Cost(
      conv, ipu,
      Nx1Sweep{.cycles = conv.kernelPositions() * worker.passCycles(runs, ipu.workerContexts),
               .positions = conv.kernelPositions() * work.positions});
}

} // namespace vcost::poplin
