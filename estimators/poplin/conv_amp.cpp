#include "poplin/conv_amp.hpp"

#include "poplin/conv_fields.hpp"
#include "poplin/conv_stored.hpp"
#include "poplin/families.hpp"
#include "poplin/loop_nest.hpp"

#include <fmt/core.h>

#include <utility>

namespace vcost::poplin {
namespace {

using namespace ipu;

/// The worker code of the 1x1 vertex. The pass for the first input group also zeroes the partials.
struct Amp1x1Worker {
  AmpRunCost first;
  AmpRunCost later;
  bool retainsState = false; ///< From pass to pass, having worked it out once.
};

constexpr Amp1x1Worker kQuarter1x1{.first = {.byLength = {21, 30, 35, 39}, .next = 4},
                                   .later = {.byLength = {21, 35, 40, 44}, .next = 4}};
constexpr Amp1x1Worker kNarrowHalf1x1{.first = {.byLength = {24, 43, 46, 49}, .next = 6},
                                      .later = {.byLength = {24, 39, 40, 41}, .next = 4}};
constexpr Amp1x1Worker kWideHalf1x1{.first = {.byLength = {14, 25, 34, 30}, .next = 4},
                                    .later = {.byLength = {15, 26, 35, 31}, .next = 4},
                                    .retainsState = true};
constexpr Amp1x1Worker kNarrowFloat1x1{.first = {.byLength = {24, 53, 56, 60}, .next = 12},
                                       .later = {.byLength = {24, 47, 46, 46}, .next = 8}};
constexpr Amp1x1Worker kWideFloat1x1{.first = {.byLength = {24, 57, 64, 72}, .next = 16},
                                     .later = kNarrowFloat1x1.later};

/// Eight units that make half partials have a code path of their own.
bool isNarrowHalfAmp(const AmpVariant& amp) { return amp.partials == Type::Half && amp.units == 8; }

const Amp1x1Worker& amp1x1WorkerOf(const AmpVariant& amp) {
  if (amp.input == Type::Quarter) {
    return kQuarter1x1;
  }
  if (amp.input == Type::Float) {
    return amp.units == 8 ? kNarrowFloat1x1 : kWideFloat1x1;
  }
  return isNarrowHalfAmp(amp) ? kNarrowHalf1x1 : kWideHalf1x1;
}

/// The supervisor of the assembly vertex, which takes half or float inputs.
struct Amp1x1AssemblySupervisor {
  /// The loops within a conv group.
  struct Loops {
    SupervisorCode inGroup;
    SupervisorCode outGroup;
    SupervisorCode outPass;
  };

  SupervisorCode convGroup;
  Loops zeroing; ///< For the first input group.
  Loops accumulating;

  [[nodiscard]] Count cycles(const AmpVariant& amp, const IpuTarget& ipu, ConvGroups groups,
                             Count outPasses) const {
    constexpr Count kEntry = 50;
    // A worker that retains its state works it out once, and updates it for each input group.
    constexpr PipelinedLoop kRetainedState{.first = 7, .next = 3};
    const Count workerSetup =
        when(amp1x1WorkerOf(amp).retainsState, kRetainedState.cycles(groups.conv * groups.in));

    const Count load = amp.weightLoadCycles(ipu, 1);
    const auto over = [&](Count inGroups, const Loops& loops) {
      return LoopNest(ipu)
          .loop(inGroups, loops.inGroup)
          .loop(groups.out, loops.outGroup)
          .loop(outPasses, loops.outPass)
          .run(load)
          .cycles();
    };
    return LoopNest(ipu)
        .run(onAllWorkers(ipu, kEntry, workerSetup))
        .loop(groups.conv, convGroup)
        .run(over(1, zeroing) + over(groups.in - 1, accumulating))
        .cycles();
  }
};

constexpr Amp1x1AssemblySupervisor kAmp1x1Supervisor{
    .convGroup = {13},
    .zeroing = {.inGroup = {11}, .outGroup = {18}, .outPass = {7}},
    .accumulating = {.inGroup = {15}, .outGroup = {19}, .outPass = {6}}};
constexpr Amp1x1AssemblySupervisor kNarrowHalf1x1Supervisor{
    .convGroup = {12},
    .zeroing = {.inGroup = {11}, .outGroup = {19}, .outPass = {7}},
    .accumulating = {.inGroup = {16}, .outGroup = {19}, .outPass = {6}}};

/// The supervisor of the compiled vertex, which takes quarter inputs.
struct Amp1x1CompiledSupervisor {
  static constexpr Count kEntry = 46;
  static constexpr SupervisorCode kConvGroup{.cycles = 9, .stalls = 2};
  static constexpr SupervisorCode kOutGroup{.cycles = 10, .stalls = 6};
  static constexpr UnevenLoop kInGroup{.first = {.cycles = 11, .stalls = 20},
                                       .later = {.cycles = 6, .stalls = 17}};

  [[nodiscard]] static Count cycles(const AmpVariant& amp, const IpuTarget& ipu,
                                    ConvGroups groups) {
    return LoopNest(ipu)
        .run(kEntry)
        .loop(groups.conv, kConvGroup)
        .loop(groups.out, kOutGroup)
        .loop(groups.in, kInGroup)
        .run(amp.weightLoadCycles(ipu, 1))
        .cycles();
  }
};

Estimate amp1x1(const Vertex& v, const IpuTarget& ipu, const AmpVariant& amp) {
  constexpr Count kSupervisorMeanwhile = 14;
  const Count workers = ipu.workerContexts;
  const ConvGroups groups = convGroupsOf(v);
  const Amp1x1Worker& worker = amp1x1WorkerOf(amp);

  WorkerLoads first;
  WorkerLoads later;
  Count positions;
  if (v.has("worklists")) {
    first = singleRunLoads(v.list("worklists"), kAmpRun, workers, [&](Count stored) {
      const Count length = ampRunLength(stored, amp.limited);
      positions += length;
      later.add(worker.later(length));
      return worker.first(length);
    });
  } else {
    const PlainWork work = plainWorkOf(v, ipu);
    positions = work.positions;
    first = work.uncut(workers, worker.first);
    later = work.uncut(workers, worker.later);
  }
  const PipelinedLoop inGroups{.first = ampPassCycles(first, workers, kSupervisorMeanwhile),
                               .next = ampPassCycles(later, workers, kSupervisorMeanwhile)};

  const bool compiled = amp.input == Type::Quarter;
  const Count outChans = v.number("outChansPerGroup");
  const Count outPasses = compiled ? 1 : ceilDiv(outChans, amp.units);
  const Amp1x1AssemblySupervisor& assembly =
      isNarrowHalfAmp(amp) ? kNarrowHalf1x1Supervisor : kAmp1x1Supervisor;
  return convEstimate(
      v,
      {.supervisor = compiled ? Amp1x1CompiledSupervisor::cycles(amp, ipu, groups)
                              : assembly.cycles(amp, ipu, groups, outPasses),
       .workers = groups.conv * groups.out * outPasses * inGroups.cycles(groups.in),
       .flops = kFlopsPerConvMac * positions * groups.all() * outChans * amp.weightsPerUnit(ipu)});
}

[[noreturn, gnu::cold, gnu::noinline]] void rejectNx1OutChans(const Vertex& v, Count units) {
  v.reject("outChansPerGroup",
           fmt::format("must be a multiple of {}, the vertex's conv units", units.value()));
}

/// Without the partials to zero, which come with the work.
Nx1Conv nx1ConvOf(const Vertex& v, const AmpVariant& amp) {
  const Count ampHeight = convCountOf(v, "ampKernelHeight", "ampKernelHeightM1");
  const Nx1Conv conv{.amp = amp,
                     .groups = convGroupsOf(v),
                     .inChansPerGroup = v.number("inChansPerGroup"),
                     .outChansPerGroup = v.number("outChansPerGroup"),
                     .kernelOuterSize = v.has("kernelWidth")
                                            ? ceilDiv(v.number("kernelHeight"), ampHeight)
                                            : v.number("kernelOuterSizeM1") + 1,
                     .kernelInnerElements = convCountOf(v, "kernelWidth", "kernelInnerElementsM1"),
                     .ampKernelHeight = ampHeight,
                     .partialsPerGroup = 0};
  if (conv.hasInputs() && conv.outChansPerGroup % amp.units != 0) {
    rejectNx1OutChans(v, amp.units);
  }
  return conv;
}

Estimate ampNx1(const Vertex& v, const IpuTarget& ipu, const AmpVariant& amp) {
  Nx1Conv conv = nx1ConvOf(v, amp);
  if (v.has("worklists")) {
    conv.partialsPerGroup = v.number("zerosInfo");
    return convEstimate(v, nx1Cost(conv, ipu, v.rows("worklists")));
  }
  const PlainWork work = plainWorkOf(v, ipu);
  conv.partialsPerGroup = plainPartialsOf(v, work);
  return convEstimate(v, nx1Cost(conv, ipu, work));
}

AmpVariant ampVariantOf(const Arguments& arguments) {
  return {arguments[0].as<Type>(), arguments[1].as<Type>(),  arguments[2].as<bool>(),
          arguments[3].as<bool>(), arguments[4].as<Count>(), arguments[5].as<Count>()};
}

WorklistWriter ampWorklistWriter(const Vertex& v, const IpuTarget& ipu) {
  const Count modulus = ampRunModulus(ampVariantOf(v.arguments()).limited);
  return {kAmpRun, ipu.workerContexts, [&v, modulus](Count length) {
            if (const Count longest = modulus / 2 - 1 + kAmpRunBias; length > longest) {
              v.reject(v.has("outputPositions") ? "outputPositions" : "workerPositions",
                       fmt::format("gives a worker a run of {} positions, but the estimator reads "
                                   "'worklists', which stores at most {}",
                                   length.value(), longest.value()));
            }
            return (length + modulus - kAmpRunBias) % modulus;
          }};
}

Fields storedAmp1x1(const Vertex& v, const Target& target) {
  Fields fields = storedConvGroups(convGroupsOf(v));
  if (!v.has("worklists")) {
    fields.push_back(ampWorklistWriter(v, target.ipu()).flat(plainWorkOf(v, target.ipu())));
  }
  return fields;
}

Fields storedAmpNx1(const Vertex& v, const Target& target) {
  const Nx1Conv conv = nx1ConvOf(v, ampVariantOf(v.arguments()));
  Fields fields = storedConvGroups(conv.groups);
  fields.emplace_back("kernelOuterSizeM1", conv.kernelOuterSize - 1);
  fields.emplace_back("kernelInnerElementsM1", conv.kernelInnerElements - 1);
  fields.emplace_back("ampKernelHeightM1", conv.ampKernelHeight - 1);
  if (!v.has("worklists")) {
    const PlainWork work = plainWorkOf(v, target.ipu());
    fields.emplace_back("zerosInfo", plainPartialsOf(v, work));
    fields.push_back(ampWorklistWriter(v, target.ipu()).rows(work, conv.kernelPositions()));
  }
  return fields;
}

template <auto Formula>
Estimate withAmpVariant(const Vertex& v, const IpuTarget& ipu, Type input, Type partials,
                        bool limited, bool loads128Bits, Count units, Count inputsPerLoad) {
  return Formula(v, ipu, AmpVariant{input, partials, limited, loads128Bits, units, inputsPerLoad});
}

Combinations ampCombinations() {
  using enum Type;
  const Combinations flags = oneOf(false, true) * oneOf(false, true);
  return (only(Float, Float) * flags * oneOf(8, 16) * oneOf(2, 4) +
          only(Half, Float) * flags * (only(8, 4) + oneOf(8, 16) * only(8)) +
          only(Half, Half) * flags * oneOf(8, 16) * oneOf(4, 8) +
          only(Quarter, Half) * flags * only(16, 8)) *
         oneOf(false, true);
}

/// Completes a family that has its name, summary, own fields and slips.
template <auto Formula> Family ampFamily(Family family, const FieldSpecs& fields) {
  family.parameters = {"inputType",    "partialsType",       "useLimitedVer", "use128BitLoad",
                       "numConvUnits", "convInputLoadElems", "disableSR"};
  family.combinations = ampCombinations;
  family.fields = joinedConvFields(
      {fields,
       convEdgeFields(),
       {field::signedNumber("transformedInStride", "The input stride, packed").optional(),
        field::signedNumber("transformedOutStride", "The output stride, packed").optional()}});
  family.runsOn = RunsOn::Tile;
  family.fidelity = Fidelity::Detailed;
  family.slips.emplace_back("A vertex that is not limited, and so compiled from C++, is priced as "
                            "the assembly one.");
  family.estimator = Estimator::of<withAmpVariant<Formula>>();
  return family;
}

FieldSpecs amp1x1Fields() {
  return joinedConvFields(
      {convGroupFields(1),
       {field::number("inChansPerGroup", "Input channels in a group").optional(),
        field::number("outChansPerGroup", "Output channels in a group").atLeast(1).forExample(16),
        flatWorklistField(kAmpRun, {0, 5, 0})},
       plainWorkFields({"worklists"}, "A worker's share is its one run")});
}

FieldSpecs ampNx1Fields() {
  return joinedConvFields(
      {convGroupFields(0),
       {field::number("inChansPerGroup", "Input channels in a group").forExample(16),
        field::number("outChansPerGroup", "Output channels in a group, a multiple of numConvUnits")
            .atLeast(1)
            .forExample(16)},
       convCountFields("ampKernelHeight", "ampKernelHeightM1",
                       "Kernel rows that the units hold at once: convUnitMaxPipelineDepth x "
                       "convInputLoadElems / 'inChansPerGroup'"),
       {field::number("kernelOuterSizeM1", "Blocks of 'ampKernelHeight' kernel rows, minus one")
            .forExample(0),
        field::number("kernelInnerElementsM1", "Elements in a kernel row, minus one").forExample(0),
        field::number("kernelWidth", "Elements in a kernel row. The rows are padded to whole "
                                     "blocks of 'ampKernelHeight'")
            .atLeast(1)
            .insteadOf("kernelOuterSizeM1")
            .insteadOf("kernelInnerElementsM1")
            .forExample(3),
        kernelHeightField(),
        field::number("zerosInfo", "Partials to zero in each output group").forExample(768),
        worklistRowsField("each worker at each kernel position in turn", kAmpRun, {0, 5, 0})},
       plainWorkFields({"worklists", "zerosInfo"},
                       "Every kernel position has the same runs, and 'zerosInfo' is the positions "
                       "x 'outputStride' x 'outChansPerGroup'"),
       {outputWidthField(), outputStrideField(),
        field::signedNumber("transformedInRowStride", "The stride between input rows, packed")
            .optional()}});
}

} // namespace

void rejectAmpRunLength(Count stored, bool limited) {
  const std::uint64_t modulus = ampRunModulus(limited).value();
  rejectWorklists(fmt::format("holds the length {}, but positions are stored minus 3: from {} to "
                              "{} for 0 to 2 of them, then from 0 to {}",
                              stored.value(), modulus - 3, modulus - 1, modulus / 2 - 1));
}

void addAmpConvolutions(Registry& registry) {
  registry.add(ampFamily<amp1x1>(
      {.name = "poplin::ConvPartial1x1Out",
       .summary = "A 1x1 convolution, or a matrix product, on the AMP units",
       .slips = {"The flops take each input group to be as wide as a conv unit, whatever "
                 "'inChansPerGroup' is.",
                 "With quarter inputs, an output group is charged one pass however many channels "
                 "it has."},
       .storedFields = storedAmp1x1},
      amp1x1Fields()));
  registry.add(ampFamily<ampNx1>(
      {.name = "poplin::ConvPartialnx1",
       .summary = "A convolution with a kernel of any shape, on the AMP units",
       .slips = {"With quarter inputs, the weights are loaded twice for each block of kernel rows, "
                 "not once for each kernel position."},
       .storedFields = storedAmpNx1},
      ampNx1Fields()));
}

} // namespace vcost::poplin
