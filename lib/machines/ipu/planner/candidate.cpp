#include "machines/ipu/planner/candidate.hpp"

#include "core/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::planner {
namespace {

/// Whether every tile gets work, apart from those that complete a bus.
bool isUsefulSplit(const Candidate& candidate, std::size_t axis, Count ways, const IpuTarget& ipu) {
  const Count grains = ceilDiv(candidate.extent(axis), candidate.grain(axis));
  if (ways == 0 || ways > grains) {
    return false;
  }
  const Count busy = ceilDiv(grains, ceilDiv(grains, ways));
  return ways == busy ||
         (axis == OutChannels && ways == roundUp(busy, ipu.tilesPerSharedExchangeBus));
}

} // namespace

Candidate::Candidate(const PassProblem& passProblem, const Arrangement& arranged,
                     const Method& chosen)
    : problem(&passProblem), arrangement(&arranged), method(&chosen) {
  for (std::size_t axis = 0; axis != axisCount(); ++axis) {
    split(axis, 1);
  }
}

Count Candidate::extent(std::size_t axis) const {
  switch (axis) {
  case Groups:
    return shape().groups;
  case InChannels:
    return shape().inChannels;
  case KernelRows:
    return shape().dims.empty() ? 1 : shape().dims.front().kernel;
  case OutChannels:
    return shape().outChannels;
  case BatchRows:
    return shape().rows;
  default:
    return shape().dims[axis - FirstDim].out;
  }
}

Count Candidate::grain(std::size_t axis) const {
  switch (axis) {
  case Groups:
    return method->groupGrain;
  case InChannels:
    return method->inGrain;
  case OutChannels:
    return method->outGrain;
  default:
    return 1;
  }
}

Count Candidate::tiles() const {
  Count product = 1;
  for (const Count ways : splits) {
    product *= ways;
  }
  return product;
}

Block::Block(const Candidate& candidate)
    : groups(candidate.sizes[Groups]), inChannels(candidate.sizes[InChannels]),
      outChannels(candidate.sizes[OutChannels]), positions(candidate.sizes[BatchRows]),
      outputWidth(positions) {
  if (candidate.serialSteps != 1) {
    Count& channels = candidate.serialAxis == InChannels ? inChannels : outChannels;
    channels =
        roundUp(ceilDiv(channels, candidate.serialSteps), candidate.grain(candidate.serialAxis));
  }
  inputElements = groups * inChannels * positions;
  outputElements = groups * outChannels * positions;
  const PerDim<Dim>& dims = candidate.shape().dims;
  for (std::size_t d = 0; d != dims.size(); ++d) {
    const Count outputs = candidate.sizes[FirstDim + d];
    const Count taps = d == 0 ? candidate.sizes[KernelRows] : dims[d].kernel;
    outputWidth = dims[d].positionsFor(outputs);
    positions *= outputWidth;
    outputStride *= min(outputs, dims[d].inputDilation);
    inputElements *= dims[d].inputsFor(outputs, taps);
    outputElements *= outputs;
    kernelHeight *= kernelWidth;
    kernelWidth = taps;
  }
}

Type partialsTypeOf(const Candidate& candidate) {
  const Types& types = candidate.problem->types;
  return candidate.method->kind == MethodKind::OuterProduct ? types.output : types.partials;
}

Count tempBytes(const Candidate& candidate, const IpuTarget& ipu) {
  const Types& types = candidate.problem->types;
  const Block block(candidate);
  const Count operands = (block.inputElements + block.weightElements()) * sizeOf(types.input);
  const Count partials = block.outputElements * sizeOf(partialsTypeOf(candidate));
  const bool looped = candidate.serialSteps != 1;
  const Count runningSum = looped && candidate.serialAxis == InChannels ? partials : 0;
  const Count keptInput =
      looped && candidate.serialAxis == OutChannels ? block.inputElements * sizeOf(types.input) : 0;
  const Count reducing = candidate.reductionDepth() == 1 ? 0 : keptInput + 2 * partials;
  Count rearranged = candidate.arrangement->expandedElements;
  for (const Count elements : candidate.problem->transposedElements) {
    rearranged = max(rearranged, elements);
  }
  return max(max(operands + partials + runningSum, reducing),
             2 * spreadBytes(ipu, rearranged, types.input));
}

Partition partitionOf(const Candidate& candidate) {
  const PerAxis& splits = candidate.splits;
  Partition partition{.vertex = candidate.method->kernel.vertex,
                      .inChannelGrain = candidate.method->inGrain.value(),
                      .swapOperands = candidate.arrangement->swapped,
                      .expandedDims = candidate.arrangement->expandedDims,
                      .splits = {.groups = splits[Groups].value(),
                                 .rows = splits[BatchRows].value(),
                                 .kernel = splits[KernelRows].value(),
                                 .inChannels = splits[InChannels].value(),
                                 .outChannels = splits[OutChannels].value()}};
  for (std::size_t axis = FirstDim; axis != candidate.axisCount(); ++axis) {
    partition.splits.field.push_back(splits[axis].value());
  }
  (candidate.serialAxis == InChannels ? partition.serialInChannels : partition.serialOutChannels) =
      candidate.serialSteps.value();
  return partition;
}

Candidate candidateFor(const Partition& partition, const PassProblem& problem,
                       const std::vector<Arrangement>& arrangements, const Toolkit& toolkit,
                       const Target& target) {
  const auto arrangement =
      std::find_if(arrangements.begin(), arrangements.end(), [&](const Arrangement& each) {
        return each.swapped == partition.swapOperands &&
               each.expandedDims == partition.expandedDims;
      });
  if (arrangement == arrangements.end()) {
    rejectProblem("expandedDims",
                  "and 'swapOperands' do not describe an arrangement of this problem");
  }
  const auto method =
      std::find_if(toolkit.methods.begin(), toolkit.methods.end(), [&](const Method& each) {
        return each.kernel.vertex == partition.vertex && each.inGrain == partition.inChannelGrain &&
               each.suits(arrangement->shape);
      });
  if (method == toolkit.methods.end()) {
    rejectProblem("vertex", fmt::format("is {}, which {} cannot run for this problem; plan it anew",
                                        inQuotes(partition.vertex), target.name()));
  }
  Candidate candidate(problem, *arrangement, *method);
  const Partition::Splits& splits = partition.splits;
  std::vector<std::uint64_t> ways{splits.groups, splits.inChannels, splits.kernel,
                                  splits.outChannels, splits.rows};
  ways.insert(ways.end(), splits.field.begin(), splits.field.end());
  double tiles = 1;
  for (std::size_t axis = 0; axis != ways.size(); ++axis) {
    if (ways.size() != candidate.axisCount() ||
        !isUsefulSplit(candidate, axis, ways[axis], target.ipu())) {
      rejectProblem("splits", "do not fit the extents of this problem, or leave tiles idle");
    }
    candidate.split(axis, ways[axis]);
    tiles *= static_cast<double>(ways[axis]);
  }
  if (tiles > target.ipu().tiles.real()) {
    rejectProblem("splits", fmt::format("need {} tiles, but {} has {}; plan it anew", tiles,
                                        target.name(), target.ipu().tiles.value()));
  }
  candidate.serialAxis = partition.serialInChannels == 1 ? OutChannels : InChannels;
  candidate.serialSteps = std::max(partition.serialInChannels, partition.serialOutChannels);
  if (std::min(partition.serialInChannels, partition.serialOutChannels) != 1 ||
      candidate.serialSteps >
          candidate.sizes[candidate.serialAxis] / candidate.grain(candidate.serialAxis)) {
    rejectProblem("serialInChannels",
                  "or 'serialOutChannels' must be 1, and the other from 1 to the "
                  "grains of channels on a tile");
  }
  return candidate;
}

} // namespace vcost::planner
