// Convolution with the SLIC (slim convolution) instructions, for few channels in each group. The
// kernel is cut into sub-kernels of one row by the window's width, and each takes a pass.

#include "poplin/conv_fields.hpp"
#include "poplin/families.hpp"

#include <bit>

namespace vcost::poplin {
namespace {

using namespace ipu;

constexpr RunFormat kSlicRun{
    .numbers = 3, .lengthAt = 2, .contents = "input offset, output offset, positions"};

/// The assembly vertex takes this many conv groups in one pass.
constexpr Count kSlicGroupsPerPass = 4;

/// One sweep along a run. The pass for the first sub-kernel also zeroes the partials.
struct SlicSweep {
  RunCost<7> first;
  RunCost<7> later;
};

constexpr RunCost<7> kHalfSlicStrided{.byLength = {15, 13, 15, 15, 17, 19, 21}, .next = 2};
constexpr RunCost<7> kQuarterSlicStrided{.byLength = {12, 9, 12, 13, 15, 17, 19}, .next = 2};

constexpr SlicSweep kHalfSlic{.first = {.byLength = {13, 13, 15, 16, 17, 15, 16}, .next = 1},
                              .later = {.byLength = {17, 13, 19, 20, 21, 15, 16}, .next = 1}};
constexpr SlicSweep kMergingSlic{.first = {.byLength = {13, 13, 15, 16, 17, 18, 16}, .next = 1},
                                 .later = {.byLength = {17, 13, 19, 20, 21, 22, 19}, .next = 1}};
constexpr SlicSweep kQuarterSlic{.first = {.byLength = {8, 11, 13, 17, 18, 14, 15}, .next = 1},
                                 .later = {.byLength = {20, 28, 30, 33, 33, 30, 31}, .next = 1}};

struct SlicConv {
  Type input;
  Type partials;
  Count stride;
  Count chains;
  Count groupsSideBySide; ///< Conv groups that share the vector.
  Count convGroups;       ///< Sets of those.
  Count subKernels;

  /// Two chains that make half partials write two outputs, which are then merged.
  [[nodiscard]] bool merges() const { return chains == 2 && partials == Type::Half; }
  [[nodiscard]] bool isWide() const {
    return input == Type::Half && groupsSideBySide > kSlicGroupsPerPass;
  }
  [[nodiscard]] Count passesPerSubKernel() const {
    return isWide() ? groupsSideBySide / kSlicGroupsPerPass : 1;
  }
};

/// The worker code for one pass.
struct SlicWorker {
  Count entry;
  Count perRun;
  Count sweeps;
  const RunCost<7>* sweep;

  [[nodiscard]] Count operator()(Count length) const { return perRun + sweeps * (*sweep)(length); }
};

SlicWorker slicWorkerOf(const SlicConv& conv, bool zeroes) {
  const auto ofPass = [&](const SlicSweep& sweep) { return zeroes ? &sweep.first : &sweep.later; };
  if (conv.input == Type::Quarter) {
    return {.entry = 20,
            .perRun = 24,
            .sweeps = 2,
            .sweep = conv.stride == 1 ? ofPass(kQuarterSlic) : &kQuarterSlicStrided};
  }
  const Count perRun = (conv.merges() ? 9 : 10) + when(conv.partials == Type::Float, 1);
  return {.entry = 17 + when(conv.isWide(), 4) + when(conv.merges(), 2),
          .perRun = perRun + when(zeroes, 1),
          .sweeps = conv.chains == 2 ? 2 : 1,
          .sweep = conv.stride == 1 ? ofPass(conv.merges() ? kMergingSlic : kHalfSlic)
                                    : &kHalfSlicStrided};
}

Count slicAssemblySupervisor(const SlicConv& conv, const IpuTarget& ipu) {
  // With several conv groups side by side, the workers first spread the weights out.
  const Count spreading = conv.groupsSideBySide == 2 ? 12 : 10 + when(conv.isWide(), 1);
  const Count load = conv.groupsSideBySide == 1 ? 34 : onAllWorkers(ipu, 37, spreading);
  const Count passes = conv.passesPerSubKernel();
  const Count perSubKernel = conv.isWide()
                                 ? 15 + passes * (21 + load) + supervisorBranchCycles(passes)
                                 : load + (conv.merges() ? 16 : 20);
  const Count perGroup = (conv.merges() ? 12 : 15) + when(conv.isWide(), 8);
  return (conv.merges() ? 25 : 28) + conv.convGroups * perGroup +
         supervisorBranchCycles(conv.convGroups) + conv.subKernels * perSubKernel +
         supervisorBranchCycles(conv.subKernels);
}

Count slicCompiledSupervisor(const SlicConv& conv, const IpuTarget& ipu) {
  constexpr Count kLoad = 38;
  const Count stall = ipu.workerContexts;
  const PipelinedLoop subKernels{.first = 12 + 12 * stall + kLoad, .next = 8 + 11 * stall + kLoad};
  return 43 + conv.convGroups * (15 + 13 * stall + subKernels.cycles(conv.subKernels));
}

/// The channels of one conv group, which must be a mode that the vertex has.
Count slicChannelsOf(const Vertex& v, Type input, Count width) {
  const bool isPlain = v.has("inChansPerGroup");
  const Count channels = isPlain ? v.number("inChansPerGroup")
                                 : Count(std::uint64_t{1} << v.number("chansPerGroupLog2").value());
  const std::string_view field = isPlain ? "inChansPerGroup" : "chansPerGroupLog2";
  v.require(channels <= width && std::has_single_bit(channels.value()), field,
            "must give a power of two of channels, at most the vertex's vectorWidth");
  v.require(channels == 1 || input == Type::Quarter || width == kSlicGroupsPerPass, field,
            "must give one channel, as a vertex of half inputs and a vectorWidth above 4 has no "
            "other mode");
  return channels;
}

/// Only the first sub-kernel's rows are priced, so the others may not hold other work.
void checkSlicWorklists(Rows worklists, Count subKernels, Count workers) {
  if (worklists.size() != subKernels * workers) {
    rejectWorklistRows(worklists.size(), subKernels, workers);
  }
  for (Count row = workers; row != worklists.size(); row += 1) {
    const List priced = worklists[row % workers];
    Count at = kSlicRun.lengthAt;
    const Count differing = sumOverRuns(worklists[row], kSlicRun, [&](Count length) {
      const bool same = at < priced.size() && priced[at] == length;
      at += kSlicRun.numbers;
      return when(!same, 1);
    });
    if (differing != 0) {
      rejectWorklists("must give a worker runs of the same lengths for every sub-kernel");
    }
  }
}

Estimate slicConv(const Vertex& v, const IpuTarget& ipu, Type input, Type partials, Count stride,
                  bool /*shortTypes*/, Count window, Count chains, Count width) {
  const Count workers = ipu.workerContexts;
  const Count channels = slicChannelsOf(v, input, width);
  const SlicConv conv{.input = input,
                      .partials = partials,
                      .stride = stride,
                      .chains = chains,
                      .groupsSideBySide = width / channels,
                      .convGroups = convCountOf(v, "numConvGroups", "numConvGroupGroupsM1"),
                      .subKernels =
                          v.has("kernelWidth")
                              ? v.number("kernelHeight") * ceilDiv(v.number("kernelWidth"), window)
                              : v.number("numSubKernelsM1") + 1};
  checkConvEdges(v, {.conv = conv.convGroups}, conv.subKernels);

  const SlicWorker first = slicWorkerOf(conv, true);
  const SlicWorker later = slicWorkerOf(conv, false);
  WorkerLoads firstRuns;
  WorkerLoads laterRuns;
  Count positions;
  if (v.has("worklists")) {
    const Rows worklists = v.rows("worklists");
    checkSlicWorklists(worklists, conv.subKernels, workers);
    for (Count worker = 0; worker != workers; worker += 1) {
      firstRuns.add(sumOverRuns(worklists[worker], kSlicRun, first));
      laterRuns.add(sumOverRuns(worklists[worker], kSlicRun, later));
      positions += sumOverRuns(worklists[worker], kSlicRun, [](Count length) { return length; });
    }
  } else {
    const PlainWork work = plainWorkOf(v, ipu);
    firstRuns = work.cutAtRows(workers, first);
    laterRuns = work.cutAtRows(workers, later);
    positions = work.positions;
  }

  const Count merging = conv.merges() ? 2 + 2 * positions : 0;
  const PipelinedLoop subKernels{.first = workers * (first.entry + firstRuns.most) + merging,
                                 .next = workers * (later.entry + laterRuns.most) *
                                         conv.passesPerSubKernel()};
  return convEstimate(v, {.supervisor = input == Type::Quarter ? slicCompiledSupervisor(conv, ipu)
                                                               : slicAssemblySupervisor(conv, ipu),
                          .workers = conv.convGroups * subKernels.cycles(conv.subKernels),
                          .flops = kFlopsPerConvMac * positions * conv.convGroups *
                                   conv.subKernels * window * width * channels});
}

Combinations slicCombinations() {
  using enum Type;
  const Combinations shapes = oneOf(1, 2) * oneOf(false, true) * only(4);
  return (only(Half) * oneOf(Half, Float) * shapes * only(2, 4) +
          only(Half, Half) * shapes * only(4) * oneOf(4, 8, 16) +
          only(Quarter, Half) * shapes * only(4, 8)) *
         oneOf(false, true);
}

FieldSpecs slicFields() {
  return joinedConvFields(
      {convCountFields("numConvGroups", "numConvGroupGroupsM1",
                       "Sets of independent convolutions, vectorWidth / 'inChansPerGroup' in each"),
       {field::number("chansPerGroupLog2", "The base-2 logarithm of 'inChansPerGroup'")
            .atMost(4)
            .forExample(0),
        field::number("inChansPerGroup", "Input channels of a convolution, and as many outputs")
            .atLeast(1)
            .insteadOf("chansPerGroupLog2")
            .forExample(1),
        field::number("numSubKernelsM1", "Pieces of windowWidth kernel elements, minus one")
            .forExample(0),
        field::number("kernelWidth", "Elements in a kernel row, which is padded to whole "
                                     "sub-kernels of windowWidth")
            .atLeast(1)
            .insteadOf("numSubKernelsM1")
            .forExample(3),
        kernelHeightField(),
        worklistRowsField("each worker at each sub-kernel in turn", kSlicRun, {0, 0, 8})},
       plainWorkFields({"worklists"}, "Every sub-kernel has the same runs"),
       {outputWidthField(),
        field::number("outFieldBuffer", "Elements of scratch space for the partials").optional(),
        field::number("outPtrLoadOffset", "Encodes whether the sub-kernels are odd in number")
            .optional()},
       convEdgeFields()});
}

} // namespace

void addSlicConvolution(Registry& registry) {
  registry.add({
      .name = "poplin::ConvPartial1xNSLIC",
      .summary = "A convolution with few channels in each group, on the SLIC instructions",
      .parameters = {"inputType", "partialsType", "stride", "useShortTypes", "windowWidth",
                     "numConvChains", "vectorWidth", "disableSR"},
      .combinations = slicCombinations,
      .fields = slicFields(),
      .runsOn = RunsOn::Tile,
      .fidelity = Fidelity::Detailed,
      .slips = {"With half inputs, the supervisor's loop over the sub-kernels is charged once, not "
                "for each set of convolutions.",
                "With 8 or 16 convolutions side by side, the first sub-kernel is charged for only "
                "four of them."},
      .estimator = Estimator::of<slicConv>(),
  });
}

} // namespace vcost::poplin
