#include "poplin/conv_slic.hpp"

#include "poplin/conv_fields.hpp"
#include "poplin/conv_stored.hpp"
#include "poplin/families.hpp"

#include <bit>

namespace vcost::poplin {
namespace {

using namespace ipu;

constexpr RunFormat kSlicRun{
    .numbers = 3, .lengthAt = 2, .contents = "input offset, output offset, positions"};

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

Count slicSubKernelsOf(const Vertex& v, Count window) {
  return v.has("kernelWidth") ? v.number("kernelHeight") * ceilDiv(v.number("kernelWidth"), window)
                              : v.number("numSubKernelsM1") + 1;
}

Count slicConvGroupsOf(const Vertex& v) {
  return convCountOf(v, "numConvGroups", "numConvGroupGroupsM1");
}

Fields storedSlic(const Vertex& v, const Target& target) {
  const Arguments& arguments = v.arguments();
  const auto window = arguments[4].as<Count>();
  const auto width = arguments[6].as<Count>();
  const Count channels = slicChannelsOf(v, arguments[0].as<Type>(), width);
  const Count subKernels = slicSubKernelsOf(v, window);
  Fields fields = storedConvGroups({.conv = slicConvGroupsOf(v)}, subKernels);
  fields.emplace_back("numConvGroupGroupsM1", slicConvGroupsOf(v) - 1);
  fields.emplace_back("chansPerGroupLog2", std::countr_zero(channels.value()));
  fields.emplace_back("numSubKernelsM1", subKernels - 1);
  if (!v.has("worklists")) {
    const WorklistWriter writer{kSlicRun, target.ipu().workerContexts};
    fields.push_back(writer.rows(plainWorkOf(v, target.ipu()), subKernels));
  }
  return fields;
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
                      .convGroups = slicConvGroupsOf(v),
                      .subKernels = slicSubKernelsOf(v, window)};
  checkConvEdges(v, {.conv = conv.convGroups}, conv.subKernels);

  const SlicWorker& code = slicWorkerOf(conv);
  const SlicRunCost first = code.zeroingRun(stride);
  const SlicRunCost later = code.accumulatingRun(stride);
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

  const PipelinedLoop subKernels{
      .first = workers * (code.entry + firstRuns.most) + slicMergingCycles(conv, positions),
      .next = workers * (code.entry + laterRuns.most) * conv.passesPerSubKernel()};
  return convEstimate(v, {.supervisor = slicSupervisorCycles(conv, ipu),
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
      .storedFields = storedSlic,
  });
}

} // namespace vcost::poplin
