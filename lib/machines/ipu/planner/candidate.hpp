#pragma once

#include "machines/ipu/planner/arrangement.hpp"
#include "machines/ipu/planner/toolkit.hpp"

#include <array>

namespace vcost::planner {

/// The extents that can be split over tiles. The field's dimensions follow FirstDim.
enum Axis : std::uint8_t { Groups, InChannels, KernelRows, OutChannels, BatchRows, FirstDim };

inline constexpr std::size_t kMostAxes = FirstDim + kMostDims;

using PerAxis = std::array<Count, kMostAxes>;

inline constexpr PerAxis kAllOnes{1, 1, 1, 1, 1, 1, 1, 1};

/// One point of the search space. Every tile that is used gets a block of the same, padded size.
struct Candidate {
  Candidate(const PassProblem& passProblem, const Arrangement& arranged, const Method& chosen);

  [[nodiscard]] const Shape& shape() const { return arrangement->shape; }
  [[nodiscard]] std::size_t axisCount() const { return FirstDim + shape().dims.size(); }
  [[nodiscard]] Count extent(std::size_t axis) const;
  [[nodiscard]] Count grain(std::size_t axis) const;
  [[nodiscard]] Count tiles() const;
  /// How many tiles hold partial sums of each output.
  [[nodiscard]] Count reductionDepth() const { return splits[InChannels] * splits[KernelRows]; }

  void split(std::size_t axis, Count ways) {
    splits[axis] = ways;
    sizes[axis] = roundUp(ceilDiv(extent(axis), ways), grain(axis));
  }

  const PassProblem* problem;
  const Arrangement* arrangement;
  const Method* method;
  PerAxis splits = kAllOnes;
  PerAxis sizes = kAllOnes; ///< A tile's share of each extent, in whole grains.
  Axis serialAxis = InChannels;
  Count serialSteps = 1;
};

/// What a tile works on in one serial step.
struct Block {
  explicit Block(const Candidate& candidate);

  Count groups;
  Count inChannels;
  Count outChannels;
  Count kernelHeight = 1;
  Count kernelWidth = 1;
  Count positions;        ///< Outputs that each weight contributes to, for one channel.
  Count outputWidth;      ///< Those in one contiguous run.
  Count outputStride = 1; ///< Outputs held for each of those.
  Count inputElements;
  Count outputElements;

  [[nodiscard]] Count weightElements() const {
    return groups * inChannels * outChannels * kernelHeight * kernelWidth;
  }
  [[nodiscard]] Count macs() const { return weightElements() * positions; }
};

/// The type of the sums that the candidate's vertex leaves.
[[nodiscard]] Type partialsTypeOf(const Candidate& candidate);

/// Bytes on each tile if `elements` are spread over the whole chip.
[[nodiscard]] inline Count spreadBytes(const IpuTarget& ipu, Count elements, Type type) {
  return ceilDiv(elements, ipu.tiles) * sizeOf(type);
}

/// The most that is alive at once on a tile, apart from the operands and the result.
[[nodiscard]] Count tempBytes(const Candidate& candidate, const IpuTarget& ipu);

[[nodiscard]] Partition partitionOf(const Candidate& candidate);

/// The candidate that `partition` stands for. Throws BadInput if the problem or the target has
/// none.
[[nodiscard]] Candidate candidateFor(const Partition& partition, const PassProblem& problem,
                                     const std::vector<Arrangement>& arrangements,
                                     const Toolkit& toolkit, const Target& target);

} // namespace vcost::planner
