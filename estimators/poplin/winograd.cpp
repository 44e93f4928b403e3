// The stages of a Winograd convolution: a 3x3 kernel turns 4x4 patches into 2x2 outputs.

#include "common/agreement.hpp"
#include "common/doubt.hpp"
#include "common/loops.hpp"
#include "poplin/families.hpp"

#include <vector>

namespace vcost::poplin {
namespace {

using namespace ipu;

constexpr std::uint64_t kPatchPositions = 16;
constexpr std::uint64_t kPatchOutputs = 4;

struct PatchTransform {
  Count setup;
  Count perVector; ///< One patch, for a vector of channels.
  Count flopsPerChannel;

  [[nodiscard]] Estimate of(Count channels, Count vectorWidth) const {
    return {.cycles = setup + perVector * ceilDiv(channels, vectorWidth),
            .flops = channels * flopsPerChannel};
  }
};

constexpr PatchTransform kDataTransform{.setup = 13, .perVector = 56, .flopsPerChannel = 32};
constexpr PatchTransform kInverseTransform{.setup = 15, .perVector = 30, .flopsPerChannel = 24};

// These two are inlined so that the place of the edge is found at compile time.

/// The size that all rows of an edge share.
[[gnu::always_inline]] inline Count channelsPerRow(const Vertex& v, const FieldKey& edge) {
  const List rowSizes = v.list(edge);
  v.require(isUniform(rowSizes), edge.name(), "must have rows that are all of one size");
  return rowSizes[0];
}

[[gnu::always_inline]] inline Count wholePatches(const Vertex& v, const FieldKey& edge) {
  const Run patches = inVectors(v.size(edge), kPatchPositions);
  v.require(patches.leftover == 0, edge.name(),
            "must have a multiple of 16 rows, one for each position of each 4x4 patch");
  return patches.vectors;
}

Estimate winogradDataTransform(const Vertex& v, const IpuTarget& ipu, Type type) {
  const Count patches = wholePatches(v, "dIn");
  return kDataTransform.of(patches * channelsPerRow(v, "dIn"), ipu.vectorWidth(type));
}

Estimate winogradInverseTransform(const Vertex& v, const IpuTarget& ipu, Type type) {
  const Count patches = wholePatches(v, "dTf");
  requireSize(v, "dOut", patches * kPatchOutputs, "4 rows for every 16 of 'dTf'");
  return kInverseTransform.of(patches * channelsPerRow(v, "dOut"), ipu.vectorWidth(type));
}

Estimate winogradPartials(const Vertex& v, const IpuTarget& ipu, Type type) {
  constexpr Count kPerWeightSet = 4;
  constexpr Count kPerPatch = 4;
  const Count inGroups = v.size("wTf");
  const Count patches = v.size("partials");
  requireSize(v, "dTf", inGroups * patches, "the rows of 'wTf' times those of 'partials'");
  const Count inChannels = channelsPerRow(v, "dTf");
  const Count outChannels = channelsPerRow(v, "partials");
  const Count units = v.number("numConvUnits");
  const Count weightsPerUnit = v.number("weightsPerConvUnit");

  const Count weightSets =
      inGroups * ceilDiv(outChannels, units) * ceilDiv(inChannels, weightsPerUnit);
  const Count bytesPerWeight = type == Type::Float ? 2 : 4; // A slip: these are swapped.
  const Count loading =
      units * weightsPerUnit * bytesPerWeight / v.number("convUnitCoeffLoadBytesPerCycle");
  const Count multiplying = kPerPatch * roundUp(patches, ipu.workerContexts);
  const Estimate estimate{.cycles =
                              v.part("loading weights", weightSets * (kPerWeightSet + loading)) +
                              v.part("multiplying", weightSets * multiplying),
                          .flops = 2 * inGroups * patches * inChannels * outChannels};
  return doubted(v, estimate, kSharedButOnOneWorker);
}

Estimate winogradReduce(const Vertex& v, const IpuTarget& ipu, Type type) {
  constexpr Count kSetup = 5;
  const Count inputRows = v.size("inPartial");
  v.require(inputRows % v.size("outPartial") == 0, "inPartial",
            "must have equally many rows for each row of 'outPartial'");
  const Count elements = inputRows * channelsPerRow(v, "outPartial");
  return {.cycles = kSetup + ceilDiv(elements, ipu.vectorWidth(type)), .flops = elements};
}

Estimate winogradComplete(const Vertex& v, const IpuTarget& ipu, Type type) {
  constexpr Count kSetup = 5;
  return {.cycles = kSetup + v.size("dIn") * channelsPerRow(v, "dIn") / ipu.vectorWidth(type)};
}

Combinations winogradTypes() { return oneOf(Type::Half, Type::Float); }

Combinations winogradPatches() { return winogradTypes() * only(4, 4); }

Combinations winogradTransforms() { return winogradPatches() * only(3, 3); }

FieldSpec channelRows(std::string_view edge, std::string_view meaning, std::size_t exampleRows) {
  return field::list(edge, meaning)
      .nonEmpty()
      .forExample(std::vector<std::uint64_t>(exampleRows, 8));
}

FieldSpec convUnitSetting(std::string_view name, std::string_view meaning) {
  return field::number(name, meaning).atLeast(1).forExample(16);
}

} // namespace

void addWinograd(Registry& registry) {
  registry.add({
      .name = "poplin::WgdDataTransform",
      .summary = "Takes input patches into the Winograd domain, on one worker",
      .parameters = {"type", "patchSizeX", "patchSizeY", "kernelX", "kernelY"},
      .combinations = winogradTransforms,
      .fields = FieldSpecs{channelRows("dIn", "Channels at each of the 16 positions of each patch",
                                       kPatchPositions),
                           field::extent("dTf", "Transformed patches").sameAs("dIn")},
      .runsOn = RunsOn::Worker,
      .fidelity = Fidelity::Rough,
      .estimator = Estimator::of<winogradDataTransform>(),
  });
  registry.add({
      .name = "poplin::WgdPartials",
      .summary = "Multiplies transformed patches by transformed weights, on one worker",
      .parameters = {"type"},
      .combinations = winogradTypes,
      .fields =
          FieldSpecs{channelRows("dTf", "Input channels of each patch, for each input group", 4),
                     field::extent("wTf", "Weights, in one row for each input group")
                         .nonEmpty()
                         .forExample(2),
                     channelRows("partials", "Output channels of each patch", 2),
                     convUnitSetting("numConvUnits", "Conv units in use"),
                     convUnitSetting("weightsPerConvUnit", "Weights that one unit holds"),
                     convUnitSetting("convUnitCoeffLoadBytesPerCycle",
                                     "Bytes of weights loaded in a cycle")},
      .runsOn = RunsOn::Tile,
      .fidelity = Fidelity::Rough,
      .slips = {"A float weight is taken to be 2 bytes and a half weight 4.",
                "The vertex runs on one worker, but is costed as if all shared its patches.",
                "The three fields that describe the conv units are not fields of the real vertex."},
      .estimator = Estimator::of<winogradPartials>(),
      .occupies = Occupies::OneWorker,
  });
  registry.add({
      .name = "poplin::WgdReduce",
      .summary = "Adds up partial results in the Winograd domain, on one worker",
      .parameters = {"type", "patchSizeX", "patchSizeY"},
      .combinations = winogradPatches,
      .fields =
          FieldSpecs{
              field::extent("inPartial", "Rows to add, equally many for each sum").forExample(8),
              channelRows("outPartial", "Channels in each sum", 2)},
      .runsOn = RunsOn::Worker,
      .fidelity = Fidelity::Rough,
      .estimator = Estimator::of<winogradReduce>(),
  });
  registry.add({
      .name = "poplin::WgdInverseTransform",
      .summary = "Takes patches from the Winograd domain to outputs, on one worker",
      .parameters = {"type", "patchSizeX", "patchSizeY", "kernelX", "kernelY"},
      .combinations = winogradTransforms,
      .fields = FieldSpecs{field::extent("dTf", "Transformed patches, 16 rows for each")
                               .forExample(kPatchPositions),
                           channelRows("dOut", "Channels at each of the 4 outputs of each patch",
                                       kPatchOutputs)},
      .runsOn = RunsOn::Worker,
      .fidelity = Fidelity::Rough,
      .estimator = Estimator::of<winogradInverseTransform>(),
  });
  registry.add({
      .name = "poplin::WgdConvComplete",
      .summary = "Copies the results of a Winograd convolution to its output, on one worker",
      .parameters = {"type"},
      .combinations = winogradTypes,
      .fields = FieldSpecs{channelRows("dIn", "Channels in each row", 4),
                           field::extent("act", "The copies").sameAs("dIn")},
      .runsOn = RunsOn::Worker,
      .fidelity = Fidelity::Rough,
      .slips = {"Elements that do not fill a last vector are free."},
      .estimator = Estimator::of<winogradComplete>(),
  });
}

} // namespace vcost::poplin
