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

std::optional<Error> splitAsGiven(Candidate& candidate, const Partition::Splits& splits,
                                  const Target& target) {
  std::vector<std::uint64_t> ways{splits.groups, splits.inChannels, splits.kernel,
                                  splits.outChannels, splits.rows};
  ways.insert(ways.end(), splits.field.begin(), splits.field.end());
  double tiles = 1;
  for (std::size_t axis = 0; axis != ways.size(); ++axis) {
    if (ways.size() != candidate.axisCount() ||
        !isUsefulSplit(candidate, axis, ways[axis], target.ipu())) {
      return problemError("splits", "do not fit the extents of this problem, or leave tiles idle");
    }
    candidate.split(axis, ways[axis]);
    tiles *= static_cast<double>(ways[axis]);
  }
  if (tiles > target.ipu().tiles.real()) {
    return problemError("splits", fmt::format("need {} tiles, but {} has {}; plan it anew", tiles,
                                              target.name(), target.ipu().tiles.value()));
  }
  return std::nullopt;
}

std::optional<Error> stepAsGiven(Candidate& candidate, const Partition& partition) {
  for (const auto [axis, member, key] : kSerialAxes) {
    const Count steps = partition.*member;
    if (steps == 1) {
      continue;
    }
    if (candidate.serialSteps != 1) {
      return problemError(key, "must be 1, as only one extent can be taken in serial steps");
    }
    if (steps == 0 || steps > candidate.mostSteps(axis)) {
      return problemError(key, fmt::format("must be from 1 to {}, the grains that a tile has",
                                           candidate.mostSteps(axis).value()));
    }
    candidate.serialAxis = axis;
    candidate.serialSteps = steps;
  }
  return std::nullopt;
}

} // namespace

Candidate::Candidate(const PassProblem& passProblem, const Arrangement& arranged,
                     const Convolver& chosen)
    : problem(&passProblem), arrangement(&arranged), convolver(&chosen) {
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
    return convolver->variant.grains.groups;
  case InChannels:
    return convolver->variant.grains.inChannels;
  case OutChannels:
    return convolver->variant.grains.outChannels;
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

Block::Block(const Candidate& candidate, const IpuTarget& target) {
  PerAxis sizes = candidate.sizes;
  if (candidate.serialSteps != 1) {
    Count& size = sizes[candidate.serialAxis];
    size = roundUp(ceilDiv(size, candidate.serialSteps), candidate.grain(candidate.serialAxis));
  }
  groups = sizes[Groups];
  inChannels = sizes[InChannels];
  outChannels = sizes[OutChannels];
  outputWidth = positions = sizes[BatchRows];
  dims = candidate.shape().dims.size();
  grains = candidate.convolver->variant.grains;
  type = candidate.problem->types.input;
  ipu = &target;
  inputElements = groups * inChannels * positions;
  outputElements = groups * outChannels * positions;
  for (std::size_t d = 0; d != dims; ++d) {
    const Dim& dim = candidate.shape().dims[d];
    const Count outputs = sizes[FirstDim + d];
    const Count taps = d == 0 ? sizes[KernelRows] : dim.kernel;
    outputWidth = positionsAlong(dim, outputs);
    positions *= outputWidth;
    outputStride *= min(outputs, dim.inputDilation);
    inputElements *= inputsAlong(dim, outputs, taps);
    outputElements *= outputs;
    kernelHeight *= kernelWidth;
    kernelWidth = taps;
  }
}

Type partialsTypeOf(const Candidate& candidate) {
  const Types& types = candidate.problem->types;
  return candidate.convolver->method.value->writesResultType ? types.output : types.partials;
}

Count tempBytes(const Candidate& candidate, const IpuTarget& ipu) {
  const Types& types = candidate.problem->types;
  const Block block(candidate, ipu);
  const Count input = block.inputElements * sizeOf(types.input);
  const Count weights = block.weightElements() * sizeOf(types.input);
  const Count partials = block.outputElements * sizeOf(partialsTypeOf(candidate));
  const bool looped = candidate.serialSteps != 1;
  const Count runningSum = looped && candidate.serialAxis == InChannels ? partials : 0;
  const Count kept =
      (candidate.slicesInput() ? 0 : input) + (candidate.slicesWeights() ? 0 : weights);
  const Count reducing = candidate.reductionDepth() == 1 ? 0 : kept + 2 * partials;
  Count rearranged = candidate.expandedElements();
  for (const Count elements : candidate.problem->transposedElements) {
    rearranged = max(rearranged, elements);
  }
  return max(max(input + weights + partials + runningSum, reducing),
             2 * spreadBytes(ipu, rearranged, types.input));
}

Partition partitionOf(const Candidate& candidate) {
  const PerAxis& splits = candidate.splits;
  Partition partition{.vertex = candidate.convolver->vertex,
                      .inChannelGrain = candidate.grain(InChannels).value(),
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
  for (const SerialAxis& serial : kSerialAxes) {
    partition.*serial.steps =
        serial.axis == candidate.serialAxis ? candidate.serialSteps.value() : 1;
  }
  partition.foldKernel = candidate.arrangement->folded;
  return partition;
}

std::variant<Candidate, Error> candidateFor(const Partition& partition, const PassProblem& problem,
                                            const Toolkit& toolkit, const Target& target) {
  const auto arrangement = std::ranges::find_if(problem.arrangements, [&](const Arrangement& each) {
    return each.swapped == partition.swapOperands && each.folded == partition.foldKernel &&
           each.expandedDims == partition.expandedDims;
  });
  if (arrangement == problem.arrangements.end()) {
    return problemError("expandedDims", "with 'swapOperands' and 'foldKernel' does not describe an "
                                        "arrangement of this problem");
  }
  const auto convolver = std::ranges::find_if(toolkit.convolvers, [&](const Convolver& each) {
    return each.isNamed(partition.vertex, partition.inChannelGrain) &&
           each.suits(arrangement->shape);
  });
  if (convolver == toolkit.convolvers.end()) {
    return problemError("vertex",
                        fmt::format("is {}, which {} cannot run for this problem; plan it anew, or "
                                    "load the plug-in that offers it",
                                    inQuotes(partition.vertex), target.name()));
  }
  Candidate candidate(problem, *arrangement, *convolver);
  if (const std::optional<Error> error = splitAsGiven(candidate, partition.splits, target)) {
    return *error;
  }
  if (const std::optional<Error> error = stepAsGiven(candidate, partition)) {
    return *error;
  }
  return candidate;
}

} // namespace vcost::planner
