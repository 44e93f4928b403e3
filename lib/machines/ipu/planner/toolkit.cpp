#include "machines/ipu/planner/toolkit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace vcost::planner {
namespace {

/// Collects the methods that both the registry and the target's conv units have.
class MethodFinder {
public:
  MethodFinder(const Registry& registry, const Target& target, Types types)
      : registry_(&registry), target_(&target), ipu_(&target.ipu()), types_(types),
        units_(ipu_->convUnits(types.input, types.partials)),
        typePair_(fmt::format("{},{}", spelling(types.input), spelling(types.partials))) {}

  std::vector<Method> find() && {
    for (const Count units : {16, 8}) {
      addAmp(units);
    }
    for (const Count stride : {1, 2}) {
      addSlic(stride);
    }
    addMacs();
    return std::move(methods_);
  }

private:
  [[nodiscard]] Count peakOf(Count units) const {
    return ipu_->macsPerTileCycle(types_.input, types_.partials) * units / units_;
  }

  [[nodiscard]] Kernel kernel(const std::string& name, std::vector<std::string> varying,
                              Fields fixed = {}) const {
    return {*registry_, *target_, name, std::move(varying), std::move(fixed)};
  }

  void addAmp(Count units) {
    const Count inputsPerLoad = 8 / sizeOf(types_.input);
    const std::string arguments =
        fmt::format("<{},true,false,{},{},false>", typePair_, units.value(), inputsPerLoad.value());
    if (units > units_ || !registry_->contains("poplin::ConvPartial1x1Out" + arguments)) {
      return;
    }
    const Count weightsPerUnit = ipu_->convUnitMaxPipelineDepth * inputsPerLoad;
    // Deeper units hold more weights than the vertices' fixed pace per position allows for.
    const Count rate = peakOf(units) * ceilDiv(ipu_->convUnitMaxPipelineDepth, 4);
    methods_.push_back(
        {.kind = MethodKind::Amp1x1,
         .kernel = kernel("poplin::ConvPartial1x1Out" + arguments,
                          {"numConvGroups", "numInGroups", "numOutGroups", "outputPositions"},
                          {{"outChansPerGroup", units}}),
         .macsPerCycle = rate,
         .inGrain = weightsPerUnit,
         .outGrain = units});
    for (const Count height : {1, 2, 4}) {
      const Count channels = weightsPerUnit / height;
      if (weightsPerUnit % height != 0 || channels % inputsPerLoad != 0) {
        continue;
      }
      methods_.push_back(
          {.kind = MethodKind::AmpNx1,
           .kernel = kernel("poplin::ConvPartialnx1" + arguments,
                            {"numConvGroups", "numInGroups", "numOutGroups", "kernelHeight",
                             "kernelWidth", "outputPositions", "outputWidth", "outputStride"},
                            {{"outChansPerGroup", units},
                             {"inChansPerGroup", channels},
                             {"ampKernelHeight", height}}),
           .macsPerCycle = rate,
           .inGrain = channels,
           .outGrain = units});
    }
  }

  /// PopLibs undercharges more than four convolutions side by side, so those are never chosen.
  void addSlic(Count stride) {
    constexpr Count kUnitsPerChain = 4;
    const Count chains = units_ >= 16 && types_.partials == Type::Half ? 4 : 2;
    const Count lanes = 8 / sizeOf(types_.input);
    const std::string name = fmt::format("poplin::ConvPartial1xNSLIC<{},{},true,4,{},{},false>",
                                         typePair_, stride.value(), chains.value(), lanes.value());
    if (chains * kUnitsPerChain > units_ || !registry_->contains(name)) {
      return;
    }
    for (const Count groups : {4, 2, 1}) {
      methods_.push_back(
          {.kind = MethodKind::Slic,
           .kernel = kernel(name, {"kernelHeight", "kernelWidth", "outputPositions", "outputWidth"},
                            {{"numConvGroups", 1}, {"inChansPerGroup", lanes / groups}}),
           .macsPerCycle = ceilDiv(peakOf(units_), groups),
           .groupGrain = groups,
           .inGrain = lanes / groups,
           .outGrain = lanes / groups,
           .slicStride = stride});
    }
  }

  void addMacs() {
    if (types_.input == Type::Quarter) {
      return;
    }
    const Count lanes = ipu_->vectorWidth(types_.input);
    // At most two vectors are multiplied in a cycle, and the kernels assume 64-bit ones at least.
    const Count rate = 2 * max(lanes, 8 / sizeOf(types_.input));
    const Count outputs = types_.partials == Type::Half ? 2 : 1;
    methods_.push_back(
        {.kind = MethodKind::HorizontalMac,
         .kernel = kernel(fmt::format("poplin::ConvPartialHorizontalMac<{},true>", typePair_),
                          {"numConvGroups", "inChansPerGroup", "numOutGroups", "kernelHeight",
                           "kernelWidth", "outputPositions", "outputWidth", "outputStride"},
                          {{"numInGroups", 1}, {"outChansPerGroup", outputs}}),
         .macsPerCycle = rate,
         .inGrain = 4 / sizeOf(types_.input),
         .outGrain = outputs});
    if (types_.input == Type::Half) {
      for (const Count groups : {4, 8, 16}) {
        methods_.push_back(
            {.kind = MethodKind::VerticalMac,
             .kernel = kernel(fmt::format("poplin::ConvPartialVerticalMac<{},true,{}>", typePair_,
                                          groups.value()),
                              {"numConvGroups", "numInGroups", "kernelHeight", "kernelWidth",
                               "outputPositions"}),
             .macsPerCycle = rate,
             .groupGrain = groups});
      }
    }
    methods_.push_back(
        {.kind = MethodKind::OuterProduct,
         .kernel = kernel(fmt::format("poplin::OuterProduct<{}>", spelling(types_.input)),
                          {"out", "chansPerGroup", "in"}),
         .macsPerCycle = rate,
         .outGrain = lanes});
  }

  const Registry* registry_;
  const Target* target_;
  const IpuTarget* ipu_;
  Types types_;
  Count units_;
  std::string typePair_;
  std::vector<Method> methods_;
};

Kernel reduceKernel(const Registry& registry, const Target& target, Type partials, Type result) {
  return {registry,
          target,
          fmt::format("poplin::ReduceAdd<{},{},false,false>", spelling(result), spelling(partials)),
          {"out", "numPartials"}};
}

Kernel addKernel(const Registry& registry, const Target& target, Type type) {
  return {registry,
          target,
          fmt::format("popops::ScaledAddSupervisor<{0},{0},{0},false>", spelling(type)),
          {"A"}};
}

} // namespace

Kernel::Kernel(const Registry& registry, const Target& target, std::string_view name,
               std::vector<std::string> varyingFields, Fields fixedFields)
    : vertex(registry.resolve(name).name()), varying(std::move(varyingFields)),
      fixed(std::move(fixedFields)), bound(registry.bind(name, target, varying, fixed)) {}

bool Method::suits(const Shape& shape) const {
  const bool isMatrix = shape.dims.empty();
  switch (kind) {
  case MethodKind::Amp1x1:
    return isMatrix;
  case MethodKind::AmpNx1:
    return !isMatrix;
  case MethodKind::Slic:
    return !isMatrix && shape.dims.back().stride == slicStride &&
           shape.dims.back().kernelDilation == 1 &&
           std::all_of(shape.dims.begin(), shape.dims.end(),
                       [](const Dim& dim) { return dim.inputDilation == 1; });
  case MethodKind::VerticalMac:
    return !isMatrix && shape.groups > 1 && shape.outChannels == 1;
  case MethodKind::OuterProduct:
    return isMatrix && shape.inChannels == 1;
  case MethodKind::HorizontalMac:
    break;
  }
  return true;
}

Toolkit::Toolkit(const Registry& registry, const Target& target, Types types)
    : methods(MethodFinder(registry, target, types).find()),
      reduceToPartials(reduceKernel(registry, target, types.partials, types.partials)),
      reduceToOutput(reduceKernel(registry, target, types.partials, types.output)),
      addPartials(addKernel(registry, target, types.partials)),
      addOutput(addKernel(registry, target, types.output)) {
  if (types.partials != types.output) {
    cast.emplace(
        registry, target,
        fmt::format("popops::Cast1D<{},{}>", spelling(types.partials), spelling(types.output)),
        std::vector<std::string>{"numElems"});
  }
}

} // namespace vcost::planner
