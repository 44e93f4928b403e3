#pragma once

// Convolution on the AMP (accumulating matrix product) units: the supervisor loads a block of
// weights into them, and the workers stream their runs through.

#include "poplin/conv_work.hpp"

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
    const Count widest = ipu.convUnitCoeffLoadBytesPerCycle;
    const Count bytesPerCycle = loads128Bits ? widest : widest / 2;
    // Four rows are shuffled on the way in, which rules out loads above 64 bits.
    const bool halved = kernelRows == 4 && bytesPerCycle > 8;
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

/// The positions of a run, which are stored minus 3 in two's complement.
[[nodiscard]] inline Count ampRunLength(Count stored, bool limited) {
  constexpr Count kBias = 3;
  const Count modulus = std::uint64_t{1} << (limited ? 16U : 32U);
  if (stored < modulus / 2) {
    return stored + kBias;
  }
  if (stored >= modulus || stored + kBias < modulus) {
    rejectAmpRunLength(stored, limited);
  }
  return stored + kBias - modulus;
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
  if (amp.input == Type::Quarter) {
    return {.entry = 18, .run = {.byLength = {20, 34, 39, 43}, .next = 4}};
  }
  if (amp.input == Type::Float) {
    return {.entry = 17, .run = {.byLength = {11, 27, 38, 39}, .next = 8}};
  }
  // Where the partials of a position fill 32 bytes, a run of two needs a stride of its own.
  const Count pair = amp.units * sizeOf(amp.partials) == 32 ? 28 : 27;
  return {.entry = amp.partials == Type::Float ? 17 : 18,
          .run = {.byLength = {11, 23, pair, 28}, .next = 4}};
}

inline constexpr Count kNx1Entry = 109;

/// Supervisor cycles around each load of weights. The common heights have code of their own.
[[nodiscard]] constexpr Count nx1LoadOverhead(Count kernelRows) {
  switch (kernelRows.value()) {
  case 1:
    return 18;
  case 2:
    return 49;
  case 4:
    return 63;
  default:
    return 3 + 20 * kernelRows;
  }
}

/// The supervisor of the assembly vertex, which takes half or float inputs.
[[nodiscard]] inline Count nx1AssemblySupervisor(const Nx1Conv& conv, const IpuTarget& ipu,
                                                 Count outPasses) {
  constexpr Count kWorkerSetup = 9;
  const Count rows = conv.ampKernelHeight;
  const Count aroundLoad = nx1LoadOverhead(rows);
  const Count perPosition = 12 + outPasses * (aroundLoad + conv.amp.weightLoadCycles(ipu, rows));
  const Count perKernel = conv.kernelOuterSize * (14 + conv.kernelInnerElements * perPosition);
  const ConvGroups& groups = conv.groups;
  const Count zeroingLoop = groups.conv * (groups.out * 17 + supervisorBranchCycles(groups.out)) +
                            supervisorBranchCycles(groups.conv);
  return ipu::onAllWorkers(ipu, kNx1Entry, kWorkerSetup + zeroPartialsSetup(conv.amp.partials)) +
         zeroingLoop + groups.conv * (16 + groups.in * (14 + groups.out * (14 + perKernel)));
}

/// The supervisor of the compiled vertex, which takes quarter inputs. Each of its stalls lasts a
/// round of the workers.
[[nodiscard]] inline Count nx1CompiledSupervisor(const Nx1Conv& conv, const IpuTarget& ipu) {
  const Count stall = ipu.workerContexts;
  const Count perKernelRow = 16 + 20 * stall + (conv.kernelInnerElements - 1) * (8 + 13 * stall) +
                             2 * conv.amp.weightLoadCycles(ipu, conv.ampKernelHeight);
  const Count perInGroup = 13 + 8 * stall + conv.kernelOuterSize * perKernelRow;
  const Count perOutGroup = 10 + 8 * stall + conv.groups.in * perInGroup;
  return 83 + conv.groups.conv * (7 + 5 * stall + conv.groups.out * perOutGroup);
}

/// What the workers do with one pair of groups, summed over the kernel's positions.
struct Nx1Sweep {
  Count cycles;
  Count positions;
};

[[nodiscard]] inline ConvCost nx1Cost(const Nx1Conv& conv, const IpuTarget& ipu, Nx1Sweep sweep) {
  const Count zeroing =
      zeroPartialsCycles(ipu, conv.amp.partials, conv.partialsPerGroup, conv.groups);
  if (!conv.hasInputs()) {
    return {.zeroing = zeroing, .supervisor = kNx1Entry};
  }
  const Count outPasses = conv.outChansPerGroup / conv.amp.units;
  return {.zeroing = zeroing,
          .supervisor = conv.amp.input == Type::Quarter
                            ? nx1CompiledSupervisor(conv, ipu)
                            : nx1AssemblySupervisor(conv, ipu, outPasses),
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
