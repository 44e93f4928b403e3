#pragma once

#include "machines/ipu/planner/toolkit.hpp"

#include <array>
#include <variant>

namespace vcost::planner {

/// The extents that can be split over tiles. The field's dimensions follow FirstDim.
enum Axis : std::uint8_t { Groups, InChannels, KernelRows, OutChannels, BatchRows, FirstDim };

inline constexpr std::size_t kMostAxes = FirstDim + kMostDims;

using PerAxis = std::array<Count, kMostAxes>;

inline constexpr PerAxis kAllOnes{1, 1, 1, 1, 1, 1, 1, 1};

/// An axis along which a tile can take its share in several steps, to save memory.
struct SerialAxis {
  Axis axis;
  std::uint64_t Partition::* steps;
  std::string_view key;
};

inline constexpr std::array<SerialAxis, 5> kSerialAxes{
    {{InChannels, &Partition::serialInChannels, "serialInChannels"},
     {OutChannels, &Partition::serialOutChannels, "serialOutChannels"},
     {BatchRows, &Partition::serialRows, "serialRows"},
     {FirstDim, &Partition::serialField, "serialField"},
     {Groups, &Partition::serialGroups, "serialGroups"}}};

/// One point of the search space. Every tile that is used gets a block of the same, padded size.
struct Candidate {
  Candidate(const PassProblem& passProblem, const Arrangement& arranged, const Convolver& chosen);

  [[nodiscard]] const Shape& shape() const { return arrangement->shape; }
  [[nodiscard]] std::size_t axisCount() const { return FirstDim + shape().dims.size(); }
  [[nodiscard]] Count extent(std::size_t axis) const;
  [[nodiscard]] Count grain(std::size_t axis) const;
  [[nodiscard]] Count tiles() const;
  /// How many tiles hold partial sums of each output.
  [[nodiscard]] Count reductionDepth() const { return splits[InChannels] * splits[KernelRows]; }

  [[nodiscard]] Count mostSteps(Axis axis) const { return sizes[axis] / grain(axis); }
  /// Whether each serial step has a part of that operand. One that it has not is kept throughout.
  [[nodiscard]] bool slicesInput() const { return serialAxis != OutChannels; }
  [[nodiscard]] bool slicesWeights() const { return serialAxis < BatchRows; }
  /// Whether each serial step expands only its own part of the input.
  [[nodiscard]] bool expandsInSteps() const {
    return arrangement->swapped ? slicesWeights() : slicesInput();
  }
  /// What one expansion writes.
  [[nodiscard]] Count expandedElements() const {
    const Count all = arrangement->expandedElements;
    return serialSteps != 1 && expandsInSteps() ? ceilDiv(all, serialSteps) : all;
  }

  void split(std::size_t axis, Count ways) {
    splits[axis] = ways;
    sizes[axis] = roundUp(ceilDiv(extent(axis), ways), grain(axis));
  }

  const PassProblem* problem;
  const Arrangement* arrangement;
  const Convolver* convolver;
  PerAxis splits = kAllOnes;
  PerAxis sizes = kAllOnes;     ///< A tile's share of each extent, in whole grains.
  Axis serialAxis = InChannels; ///< Without steps, this one, which keeps no operand.
  Count serialSteps = 1;
};

/// What a tile works on in one serial step.
struct Block : Method::Block {
  Block(const Candidate& candidate, const IpuTarget& target);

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

/// The candidate that `partition` stands for, or why the problem or the target has none.
[[nodiscard]] std::variant<Candidate, Error> candidateFor(const Partition& partition,
                                                          const PassProblem& problem,
                                                          const Toolkit& toolkit,
                                                          const Target& target);

} // namespace vcost::planner
