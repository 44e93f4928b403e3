// Convolution as dot products along the input channels, for shapes that would leave the AMP units
// mostly idle.

#include "poplin/conv_fields.hpp"
#include "poplin/conv_stored.hpp"
#include "poplin/families.hpp"
#include "poplin/loop_nest.hpp"

#include <algorithm>
#include <bit>

namespace vcost::poplin {
namespace {

using namespace ipu;

constexpr RunFormat kHorizontalMacRun{
    .numbers = 3, .lengthAt = 1, .contents = "output offset, positions, input offset"};

struct HorizontalMac {
  Type input;
  Type partials;
  bool is1x1;
  ConvGroups groups;
  Count inChans;
  Count outChans;
};

struct HorizontalMacSupervisor {
  static constexpr Count kFloatEntry = 58;
  static constexpr Count kHalfEntry = 65;
  static constexpr Count kSavedBy1x1 = 10;
  // State that each worker works out once and retains.
  static constexpr Count k1x1WorkerSetup = 15;
  static constexpr Count kHalfWorkerSetup = 6;

  static constexpr SupervisorCode kConvGroup{23};
  static constexpr SupervisorCode kInGroup{15};
  static constexpr SupervisorCode kOutGroup{10};

  [[nodiscard]] static Count entry(const HorizontalMac& mac) {
    return (mac.input == Type::Float ? kFloatEntry : kHalfEntry) - when(mac.is1x1, kSavedBy1x1);
  }
  [[nodiscard]] static Count cycles(const HorizontalMac& mac, const IpuTarget& ipu) {
    const Count workerSetup =
        mac.is1x1 ? k1x1WorkerSetup : when(mac.partials == Type::Half, kHalfWorkerSetup);
    return LoopNest(ipu)
        .run(onAllWorkers(ipu, entry(mac), workerSetup + zeroPartialsSetup(mac.partials)))
        .loop(mac.groups.conv, kConvGroup)
        .loop(mac.groups.in, kInGroup)
        .loop(mac.groups.out, kOutGroup)
        .cycles();
  }
};

/// One dot product over a group of input channels; two at once for half partials. The loop is as
/// wide as the largest power of two that divides the channels.
Count horizontalDotCycles(const HorizontalMac& mac, const IpuTarget& ipu) {
  const Count width = std::min(std::uint64_t{1} << std::countr_zero(mac.inChans.value()),
                               std::bit_ceil(ipu.vectorWidth(mac.input).value()));
  const Count steps = mac.inChans.value() >> std::countr_zero(width.value());
  const bool inPairs = mac.partials == Type::Half;
  const Count overhead = (inPairs ? 10 : 6) + when(mac.input == Type::Float, 1);
  // Below 64 bits, one instruction cannot load both the inputs and the weights.
  const bool loadsApart = width * sizeOf(mac.input) < 8;
  return overhead + steps + when(loadsApart, steps + (inPairs ? 2 : 1));
}

RunCost<2> horizontalMacRunCost(const HorizontalMac& mac, const IpuTarget& ipu) {
  constexpr Count kEmptyRun = 7;
  const Count dots = mac.partials == Type::Half ? ceilDiv(mac.outChans, 2) : mac.outChans;
  const bool skipsChannelLoop = mac.is1x1 && dots == 1;
  const Count perRun = (mac.is1x1 ? 13 : 19) + when(skipsChannelLoop, 1);
  const Count perPosition = (skipsChannelLoop ? 2 : 7) + dots * horizontalDotCycles(mac, ipu);
  return {.byLength = {kEmptyRun, perRun + perPosition}, .next = perPosition};
}

/// What PopLibs divides each stored length by. A flipped output is priced as its mirror image.
Count horizontalMacDivisor(const Vertex& v, const HorizontalMac& mac) {
  const std::int64_t stored = v.signedNumber("transformedOutStride");
  if (stored >= 0) {
    return stored / mac.outChans + 1;
  }
  const Count backwards = 0 - static_cast<std::uint64_t>(stored);
  const Count atUnitStride = mac.partials == Type::Half ? mac.outChans : 2 * mac.outChans;
  v.require(backwards >= atUnitStride, "transformedOutStride",
            "encodes a stride of zero; a stride of 1 is stored as 0");
  return (backwards - atUnitStride) / mac.outChans + 1;
}

/// What the workers do with one pair of groups, summed over the kernel's positions.
struct HorizontalMacSweep {
  Count busiest; ///< Worker cycles in runs.
  Count positions;
};

HorizontalMacSweep storedHorizontalSweep(const Vertex& v, const IpuTarget& ipu,
                                         const HorizontalMac& mac, Count kernelSize) {
  const RunCost<2> run = horizontalMacRunCost(mac, ipu);
  const Count divisor = horizontalMacDivisor(v, mac);
  HorizontalMacSweep sweep;
  const auto runCycles = [&](Count stored) {
    const Count length = divisor == 1 ? stored : ceilDiv(stored, divisor);
    sweep.positions += length;
    return run(length);
  };
  if (mac.is1x1) {
    sweep.busiest =
        singleRunLoads(v.list("worklists"), kHorizontalMacRun, ipu.workerContexts, runCycles).most;
    return sweep;
  }
  // The workers do not wait for each other between kernel positions.
  const Rows worklists = v.rows("worklists");
  const Count listed = listedWorkers(worklists, kernelSize, ipu.workerContexts);
  for (Count worker = 0; worker != listed; worker += 1) {
    Count cycles;
    for (Count row = worker; row < worklists.size(); row += listed) {
      cycles += sumOverRuns(worklists[row], kHorizontalMacRun, runCycles);
    }
    sweep.busiest = max(sweep.busiest, cycles);
  }
  return sweep;
}

HorizontalMacSweep plainHorizontalSweep(const PlainWork& work, const IpuTarget& ipu,
                                        const HorizontalMac& mac, Count kernelSize) {
  const RunCost<2> run = horizontalMacRunCost(mac, ipu);
  const WorkerLoads runs =
      mac.is1x1 ? work.uncut(ipu.workerContexts, run) : work.cutAtRows(ipu.workerContexts, run);
  return {.busiest = kernelSize * runs.most, .positions = kernelSize * work.positions};
}

Count plainHorizontalPartials(const Vertex& v, const PlainWork& work, const IpuTarget& ipu,
                              const HorizontalMac& mac) {
  if (!mac.is1x1) {
    return plainPartialsOf(v, work);
  }
  const bool overwrites =
      mac.groups.in == 1 && mac.outChans == 1 && mac.inChans % ipu.vectorWidth(mac.input) == 0;
  return overwrites ? 0 : work.positions * mac.outChans;
}

HorizontalMac horizontalMacOf(const Vertex& v, Type input, Type partials, bool is1x1) {
  return {.input = input,
          .partials = partials,
          .is1x1 = is1x1,
          .groups = convGroupsOf(v),
          .inChans = v.number("inChansPerGroup"),
          .outChans = v.number("outChansPerGroup")};
}

Count horizontalKernelSize(const Vertex& v, const HorizontalMac& mac) {
  return mac.is1x1 ? 1 : v.number("kernelHeight") * convCountOf(v, "kernelWidth", "kernelSizeM1");
}

template <bool Is1x1> Fields storedHorizontalMac(const Vertex& v, const Target& target) {
  const IpuTarget& ipu = target.ipu();
  const HorizontalMac mac =
      horizontalMacOf(v, v.arguments()[0].as<Type>(), v.arguments()[1].as<Type>(), Is1x1);
  const Count kernelSize = horizontalKernelSize(v, mac);
  Fields fields = storedConvGroups(mac.groups);
  fields.emplace_back("kernelSizeM1", kernelSize - 1);
  if (!v.has("worklists")) {
    const PlainWork work = plainWorkOf(v, ipu);
    const WorklistWriter writer{kHorizontalMacRun, ipu.workerContexts};
    fields.emplace_back("transformedOutStride", 0);
    fields.emplace_back("zerosInfo", plainHorizontalPartials(v, work, ipu, mac));
    fields.push_back(Is1x1 ? writer.flat(work) : writer.rows(work, kernelSize));
  }
  return fields;
}

template <bool Is1x1>
Estimate horizontalMac(const Vertex& v, const IpuTarget& ipu, Type input, Type partials) {
  const HorizontalMac mac = horizontalMacOf(v, input, partials, Is1x1);
  const ConvGroups& groups = mac.groups;
  const bool isStored = v.has("worklists");
  const PlainWork work = isStored ? PlainWork{} : plainWorkOf(v, ipu);

  const Count zeros = isStored ? v.number("zerosInfo") : plainHorizontalPartials(v, work, ipu, mac);
  const Count zeroing = zeros != 0 || Is1x1 ? zeroPartialsCycles(ipu, partials, zeros, groups) : 0;
  const Count entry = HorizontalMacSupervisor::entry(mac);
  if (groups.in == 0 || mac.inChans == 0) {
    return convEstimate(v, {.zeroing = zeroing, .supervisor = entry});
  }

  const Count kernelSize = horizontalKernelSize(v, mac);
  const HorizontalMacSweep sweep = isStored ? storedHorizontalSweep(v, ipu, mac, kernelSize)
                                            : plainHorizontalSweep(work, ipu, mac, kernelSize);
  constexpr Count kWorkerEntry = 16;
  constexpr Count kPerKernelPosition = 10;
  constexpr Count kPerFloatKernelPosition = 16;
  constexpr Count kOnlyKernelPosition = 1;
  const Count inLoop = input == Type::Float ? kPerFloatKernelPosition : kPerKernelPosition;
  const Count perKernelPosition = Is1x1 ? kOnlyKernelPosition : inLoop;
  return convEstimate(
      v, {.zeroing = zeroing,
          .supervisor = HorizontalMacSupervisor::cycles(mac, ipu),
          .workers = groups.all() * ipu.workerContexts *
                     (kWorkerEntry + kernelSize * perKernelPosition + sweep.busiest),
          .flops = kFlopsPerConvMac * sweep.positions * groups.all() * mac.inChans * mac.outChans});
}

/// The fields of both vertices, around those of one.
FieldSpecs horizontalMacFields(const FieldSpecs& own, std::string_view plainZeros) {
  return joinedConvFields(
      {convGroupFields(0),
       {field::number("inChansPerGroup", "Input channels in a group").forExample(8),
        field::number("outChansPerGroup", "Output channels in a group").atLeast(1).forExample(2),
        field::signedNumber("transformedOutStride",
                            "(Output stride - 1) x 'outChansPerGroup', halved for half partials; "
                            "the stride is negative if the output is flipped")
            .forExample(0),
        field::number("zerosInfo", "Partials to zero in each output group").forExample(96)},
       own,
       plainWorkFields({"worklists", "zerosInfo", "transformedOutStride"},
                       "'transformedOutStride' is 0 at any stride, so that every position is "
                       "priced, and 'zerosInfo' is the positions x 'outChansPerGroup'" +
                           std::string(plainZeros)),
       convEdgeFields(),
       {field::signedNumber("transformedInStride", "The input stride, in elements").optional()}});
}

} // namespace

void addHorizontalMacConvolutions(Registry& registry) {
  const std::string dividedTwice =
      "Stored lengths already allow for the output stride, but are divided by it again. Work in "
      "plain terms is priced in full.";
  registry.add({
      .name = "poplin::ConvPartialHorizontalMac",
      .summary = "A convolution as dot products along the input channels",
      .parameters = {"inputType", "partialsType", "useLimitedVer"},
      .combinations =
          [] {
            using enum Type;
            return (only(Float, Float) + only(Half) * oneOf(Half, Float)) * oneOf(false, true);
          },
      .fields = horizontalMacFields(
          {field::number("kernelSizeM1", "Elements of the kernel, minus one").forExample(0),
           field::number("kernelWidth", "Elements in a kernel row")
               .atLeast(1)
               .insteadOf("kernelSizeM1")
               .forExample(3),
           kernelHeightField(),
           worklistRowsField("each worker at each kernel position in turn", kHorizontalMacRun,
                             {0, 8, 0}),
           outputWidthField(), outputStrideField()},
          " x 'outputStride'. Every kernel position has the same runs"),
      .runsOn = RunsOn::Tile,
      .fidelity = Fidelity::Detailed,
      .slips = {dividedTwice, "The workers' one-off setup is chosen by the type of the partials, "
                              "not of the inputs."},
      .estimator = Estimator::of<horizontalMac<false>>(),
      .storedFields = storedHorizontalMac<false>,
  });
  registry.add({
      .name = "poplin::ConvPartialHorizontalMac1x1",
      .summary = "A 1x1 convolution as dot products along the input channels",
      .parameters = {"inputType", "partialsType", "useLimitedVer"},
      .combinations = [] { return only(Type::Half, Type::Float, true); },
      .fields = horizontalMacFields(
          {flatWorklistField(kHorizontalMacRun, {0, 8, 0})},
          ", or 0 if one input group of whole vectors makes one output channel. A worker's share "
          "is its one run"),
      .runsOn = RunsOn::Tile,
      .fidelity = Fidelity::Detailed,
      .slips = {dividedTwice,
                "A 'zerosInfo' of 0 skips the zeroing, but its overhead is still charged."},
      .estimator = Estimator::of<horizontalMac<true>>(),
      .storedFields = storedHorizontalMac<true>,
  });
}

} // namespace vcost::poplin
