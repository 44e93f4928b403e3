// The convolution vertices as the planner may use them: in the limited form, with 64-bit loads of
// weights, and with their work in plain terms.

#include "poplin/families.hpp"
#include "vcost/method.hpp"

#include <algorithm>
#include <string>
#include <vector>

namespace vcost::poplin {
namespace {

using planner::Method;
using MethodBlock = Method::Block;
using MethodVariants = std::vector<Method::Variant>;

/// A conv unit takes 64 bits of input at a time.
Count inputsPerUnitLoad(Type input) { return 8 / sizeOf(input); }

/// The peak of some of a tile's conv units. Each multiplies a whole load, but only one float.
Count macsOnUnits(Count units, Type input) {
  return units * (input == Type::Float ? 1 : inputsPerUnitLoad(input));
}

Count groupGrainsIn(const MethodBlock& block) { return block.groups / block.grains.groups; }
Count inGrainsIn(const MethodBlock& block) { return block.inChannels / block.grains.inChannels; }
Count outGrainsIn(const MethodBlock& block) { return block.outChannels / block.grains.outChannels; }
Count inGrainOf(const MethodBlock& block) { return block.grains.inChannels; }
Count outGrainOf(const MethodBlock& block) { return block.grains.outChannels; }

bool hasFieldDims(const Method::Shape& shape) { return !shape.dims.empty(); }

/// A position takes a load for each stage of the units, but PopLibs' formulas count four. So
/// deeper units are charged for more positions, or they would pass their peak.
Count pacedOutputWidth(const MethodBlock& block) {
  constexpr Count kStagesCounted = 4;
  const Count stages = block.ipu->convUnitMaxPipelineDepth;
  return stages <= kStagesCounted ? block.outputWidth
                                  : ceilDiv(block.outputWidth * stages, kStagesCounted);
}

Count pacedPositions(const MethodBlock& block) {
  const Count width = pacedOutputWidth(block);
  return width == block.outputWidth ? block.positions : block.positions / block.outputWidth * width;
}

/// The weights of a unit are shared among `kernelRows` rows of the kernel.
auto ampVariants(Count kernelRows) {
  return [kernelRows](const Target& target, Type input, Type partials) {
    const Count load = inputsPerUnitLoad(input);
    const Count stages = target.ipu().convUnitMaxPipelineDepth;
    MethodVariants variants;
    for (const Count units : {16, 8}) {
      if (stages % kernelRows == 0) {
        variants.push_back(
            {.arguments = {input, partials, true, false, units.value(), load.value(), false},
             .grains = {.inChannels = stages / kernelRows * load, .outChannels = units},
             .macsPerCycle = macsOnUnits(units, input),
             .convUnits = units,
             .optional = true});
      }
    }
    return variants;
  };
}

Method amp1x1Method() {
  return {.family = "poplin::ConvPartial1x1Out",
          .variants = ampVariants(1),
          .fields = {{"numConvGroups", &MethodBlock::groups},
                     {"numInGroups", inGrainsIn},
                     {"numOutGroups", outGrainsIn},
                     {"outChansPerGroup", outGrainOf},
                     {"outputPositions", pacedPositions}}};
}

/// A kernel with one dimension can stand upright, where the units hold several of its rows. For
/// quarter it always does, as PopLibs charges no weight loads along a row.
Count uprightKernelWidth(const MethodBlock& block) {
  return block.dims == 1 || block.type == Type::Quarter ? 1 : block.kernelWidth;
}

Count uprightKernelHeight(const MethodBlock& block) {
  return block.kernelHeight * block.kernelWidth / uprightKernelWidth(block);
}

Method ampNx1Method(Count kernelRows) {
  return {.family = "poplin::ConvPartialnx1",
          .variants = ampVariants(kernelRows),
          .fields = {{"numConvGroups", &MethodBlock::groups},
                     {"numInGroups", inGrainsIn},
                     {"numOutGroups", outGrainsIn},
                     {"inChansPerGroup", inGrainOf},
                     {"outChansPerGroup", outGrainOf},
                     {"kernelHeight", uprightKernelHeight},
                     {"kernelWidth", uprightKernelWidth},
                     {"outputPositions", pacedPositions},
                     {"outputWidth", pacedOutputWidth},
                     {"outputStride", &MethodBlock::outputStride}},
          .fixedFields = {{"ampKernelHeight", kernelRows}},
          .suits = hasFieldDims,
          .name = "AMP of height " + std::to_string(kernelRows.value())};
}

/// PopLibs undercharges more than four convolutions side by side, so those are not offered.
auto slicVariants(Count stride) {
  return [stride](const Target& target, Type input, Type partials) {
    constexpr Count kUnitsPerChain = 4;
    constexpr int kWindow = 4;
    const bool hasFourChains =
        partials == Type::Half && target.ipu().convUnits(input, partials) >= 4 * kUnitsPerChain;
    const Count chains = hasFourChains ? 4 : 2;
    const Count lanes = inputsPerUnitLoad(input);
    MethodVariants variants;
    for (const Count groups : {4, 2, 1}) {
      if (input != Type::Float) {
        variants.push_back({.arguments = {input, partials, stride.value(), true, kWindow,
                                          chains.value(), lanes.value(), false},
                            .grains = {groups, lanes / groups, lanes / groups},
                            .macsPerCycle = macsOnUnits(chains * kUnitsPerChain, input) / groups,
                            .convUnits = chains * kUnitsPerChain,
                            .optional = true});
      }
    }
    return variants;
  };
}

Method slicMethod(Count stride) {
  const auto suits = [stride](const Method::Shape& shape) {
    return hasFieldDims(shape) && shape.dims.back().stride == stride &&
           shape.dims.back().kernelDilation == 1 &&
           std::all_of(shape.dims.begin(), shape.dims.end(),
                       [](const Method::Dim& dim) { return dim.inputDilation == 1; });
  };
  // One vertex for each set of convolutions, as PopLibs charges a loop over several only once.
  const auto copies = [](const MethodBlock& block) {
    return groupGrainsIn(block) * inGrainsIn(block) * outGrainsIn(block);
  };
  return {.family = "poplin::ConvPartial1xNSLIC",
          .variants = slicVariants(stride),
          .fields = {{"inChansPerGroup", inGrainOf},
                     {"kernelHeight", &MethodBlock::kernelHeight},
                     {"kernelWidth", &MethodBlock::kernelWidth},
                     {"outputPositions", &MethodBlock::positions},
                     {"outputWidth", &MethodBlock::outputWidth}},
          .fixedFields = {{"numConvGroups", 1}},
          .suits = suits,
          .copies = copies,
          .name = "SLIC of stride " + std::to_string(stride.value())};
}

/// Without conv units, at most two vectors are multiplied in a cycle. The kernels assume 64-bit
/// ones at least.
Count macsOnVectors(const Target& target, Type input) {
  return 2 * max(target.ipu().vectorWidth(input), inputsPerUnitLoad(input));
}

MethodVariants horizontalMacVariants(const Target& target, Type input, Type partials) {
  if (input == Type::Quarter) {
    return {};
  }
  return {{.arguments = {input, partials, true},
           .grains = {.inChannels = 4 / sizeOf(input), .outChannels = 4 / sizeOf(partials)},
           .macsPerCycle = macsOnVectors(target, input)}};
}

Method horizontalMacMethod() {
  return {.family = "poplin::ConvPartialHorizontalMac",
          .variants = horizontalMacVariants,
          .fields = {{"numConvGroups", &MethodBlock::groups},
                     {"inChansPerGroup", &MethodBlock::inChannels},
                     {"numOutGroups", outGrainsIn},
                     {"outChansPerGroup", outGrainOf},
                     {"kernelHeight", &MethodBlock::kernelHeight},
                     {"kernelWidth", &MethodBlock::kernelWidth},
                     {"outputPositions", &MethodBlock::positions},
                     {"outputWidth", &MethodBlock::outputWidth},
                     {"outputStride", &MethodBlock::outputStride}},
          .fixedFields = {{"numInGroups", 1}},
          .suits = [](const Method::Shape& /*any*/) { return true; }};
}

MethodVariants verticalMacVariants(const Target& target, Type input, Type partials) {
  MethodVariants variants;
  for (const int groups : {4, 8, 16}) {
    if (input == Type::Half) {
      variants.push_back({.arguments = {input, partials, true, groups},
                          .grains = {.groups = groups},
                          .macsPerCycle = macsOnVectors(target, input)});
    }
  }
  return variants;
}

Method verticalMacMethod() {
  return {.family = "poplin::ConvPartialVerticalMac",
          .variants = verticalMacVariants,
          .fields = {{"numConvGroups", groupGrainsIn},
                     {"numInGroups", &MethodBlock::inChannels},
                     {"kernelHeight", &MethodBlock::kernelHeight},
                     {"kernelWidth", &MethodBlock::kernelWidth},
                     {"outputPositions", &MethodBlock::positions}},
          .suits = [](const Method::Shape& shape) {
            return hasFieldDims(shape) && shape.groups > 1 && shape.outChannels == 1;
          }};
}

MethodVariants outerProductVariants(const Target& target, Type input, Type /*partials*/) {
  if (input == Type::Quarter) {
    return {};
  }
  return {{.arguments = {input},
           .grains = {.outChannels = target.ipu().vectorWidth(input)},
           .macsPerCycle = macsOnVectors(target, input)}};
}

/// Each worker has a vertex, with a share of the rows.
Method outerProductMethod() {
  const auto rowsEach = [](const MethodBlock& block) {
    return ceilDiv(block.positions, block.ipu->workerContexts);
  };
  return {
      .family = "poplin::OuterProduct",
      .variants = outerProductVariants,
      .fields = {{"out", &MethodBlock::groups},
                 {"chansPerGroup", &MethodBlock::outChannels},
                 {"in", rowsEach}},
      .suits =
          [](const Method::Shape& shape) { return !hasFieldDims(shape) && shape.inChannels == 1; },
      .copies =
          [](const MethodBlock& block) { return min(block.positions, block.ipu->workerContexts); },
      .writesResultType = true};
}

} // namespace

void addPlannerMethods(Registry& registry) {
  registry.addMethod(amp1x1Method());
  for (const Count kernelRows : {1, 2, 4}) {
    registry.addMethod(ampNx1Method(kernelRows));
  }
  for (const Count stride : {1, 2}) {
    registry.addMethod(slicMethod(stride));
  }
  registry.addMethod(horizontalMacMethod());
  registry.addMethod(verticalMacMethod());
  registry.addMethod(outerProductMethod());
}

} // namespace vcost::poplin
