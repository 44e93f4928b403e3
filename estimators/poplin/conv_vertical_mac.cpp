// Depthwise convolution, with one conv group in each lane of a vector. Here a run lies along a row
// of the kernel and adds to one output. Each worker has its own partials, which are summed at the
// end.

#include "poplin/conv_fields.hpp"
#include "poplin/conv_stored.hpp"
#include "poplin/families.hpp"
#include "poplin/loop_nest.hpp"

namespace vcost::poplin {
namespace {

using namespace ipu;

constexpr RunFormat kVerticalMacRun{
    .numbers = 4,
    .lengthAt = 3,
    .contents = "output offset, weights offset, input offset, kernel elements minus one"};

struct VerticalMacWorker {
  Count entry;
  PipelinedLoop run;
};

VerticalMacWorker verticalMacWorkerOf(Type partials, Count lanes) {
  if (partials == Type::Float) {
    return {.entry = 19, .run = {.first = 15, .next = lanes == 4 ? 2 : 3 * (lanes / 8)}};
  }
  if (lanes == 4) {
    return {.entry = 18, .run = {.first = 13, .next = 2}};
  }
  // Eight lanes at a time.
  const Count rounds = lanes / 8;
  return {.entry = 1 + 12 * rounds, .run = {.first = 25 * rounds, .next = 3 * rounds}};
}

/// What the workers do with one group of inputs.
struct VerticalMacSweep {
  Count busiest; ///< Worker cycles in runs.
  Count macs;    ///< In each lane.
};

VerticalMacSweep storedVerticalSweep(Rows worklists, Count workers, PipelinedLoop run) {
  if (worklists.empty() || worklists.size() > workers) {
    rejectWorklistRows(worklists.size(), 1, workers);
  }
  VerticalMacSweep sweep;
  for (const List row : worklists) {
    sweep.busiest = max(sweep.busiest, sumOverRuns(row, kVerticalMacRun, [&](Count stored) {
                          sweep.macs += stored + 1;
                          return run.cycles(max(stored, 1));
                        }));
  }
  return sweep;
}

/// For each kernel row, the workers share out all pairs of an output and an element of that row.
PlainWork verticalMacPairs(const Vertex& v, const PlainWork& outputs) {
  v.require(v.has("kernelWidth"), "kernelWidth",
            "is missing; work in plain terms needs it, as in kernelWidth=3 kernelHeight=3");
  const Count width = v.number("kernelWidth");
  return {.positions = outputs.positions * width,
          .rowLength = width,
          .byWorker = outputs.byWorker,
          .perUnit = width};
}

VerticalMacSweep plainVerticalSweep(const Vertex& v, const PlainWork& outputs, Count workers,
                                    PipelinedLoop run) {
  const PlainWork pairs = verticalMacPairs(v, outputs);
  const Count height = v.number("kernelHeight");
  const WorkerLoads runs =
      pairs.cutAtRows(workers, [&](Count length) { return run.cycles(length); });
  return {.busiest = height * runs.most, .macs = height * pairs.positions};
}

ConvGroups verticalMacGroupsOf(const Vertex& v) {
  const ConvGroups groups{.conv = convCountOf(v, "numConvGroups", "numConvGroupsM1"),
                          .in = v.number("numInGroups")};
  checkConvEdges(v, groups);
  return groups;
}

/// As the field 'outputPositions' says, these make up for the slips of PopLibs' formula.
Fields storedVerticalMac(const Vertex& v, const Target& target) {
  Fields fields = storedConvGroups(verticalMacGroupsOf(v));
  if (!v.has("worklists")) {
    const WorklistWriter writer{kVerticalMacRun, target.ipu().workerContexts};
    const PlainWork outputs = plainWorkOf(v, target.ipu());
    const auto lanes = v.arguments()[3].as<Count>();
    fields.emplace_back("zerosInfo", outputs.positions * lanes * writer.workers);
    fields.push_back(writer.rows(verticalMacPairs(v, outputs), 1, v.number("kernelHeight")));
  }
  return fields;
}

Count verticalMacSupervisorCycles(const IpuTarget& ipu, Type partials, ConvGroups groups) {
  constexpr Count kFloatEntry = 101;
  constexpr Count kHalfEntry = 100;
  constexpr SupervisorCode kConvGroup{32};
  constexpr SupervisorCode kInGroup{24};
  return LoopNest(ipu)
      .run(partials == Type::Float ? kFloatEntry : kHalfEntry)
      .loop(groups.conv, kConvGroup)
      .loop(groups.in, kInGroup)
      .cycles();
}

Estimate verticalMac(const Vertex& v, const IpuTarget& ipu, Type /*input*/, Type partials,
                     bool /*limited*/, Count lanes) {
  const Count workers = ipu.workerContexts;
  const ConvGroups groups = verticalMacGroupsOf(v);
  const VerticalMacWorker worker = verticalMacWorkerOf(partials, lanes);

  VerticalMacSweep sweep;
  Count outputs;
  Count pricedOutputs;
  if (v.has("worklists")) {
    sweep = storedVerticalSweep(v.rows("worklists"), workers, worker.run);
    outputs = v.number("zerosInfo");
    pricedOutputs = outputs;
  } else {
    const PlainWork work = plainWorkOf(v, ipu);
    sweep = plainVerticalSweep(v, work, workers, worker.run);
    outputs = work.positions * lanes;
    // This turns the worker cycles of the zeroing and the summing into tile cycles.
    pricedOutputs = outputs * workers;
  }

  const bool inFloat = partials == Type::Float;
  const Count zeroing = 4 + ceilDiv(pricedOutputs * sizeOf(partials), 8);
  const Count perSummedVector = inFloat ? 7 + 2 * workers : 6 + workers;
  const Count summing =
      (inFloat ? 9 : 10) + perSummedVector * ceilDiv(pricedOutputs, workers) / lanes;
  return convEstimate(
      v,
      {.zeroing = groups.conv * zeroing,
       .supervisor = verticalMacSupervisorCycles(ipu, partials, groups),
       .workers = groups.all() * workers * (worker.entry + sweep.busiest) + groups.conv * summing,
       .flops = kFlopsPerConvMac * sweep.macs * groups.all() * lanes + outputs * (workers - 1)});
}

FieldSpecs verticalMacFields() {
  return joinedConvFields(
      {convCountFields("numConvGroups", "numConvGroupsM1",
                       "Sets of independent convolutions, convGroupsPerGroup in each"),
       {field::number("numInGroups", "Input channels of a convolution").forExample(1),
        field::number("zerosInfo", "Outputs of one set of convolutions").forExample(96),
        worklistRowsField("each worker", kVerticalMacRun, {0, 0, 0, 2})},
       plainWorkFields({"worklists", "zerosInfo"},
                       "Each has a run along each kernel row, cut where a worker's share "
                       "ends. So that all the work is priced, a run is stored without the minus "
                       "one, and 'zerosInfo' is the positions x convGroupsPerGroup x "
                       "workerContexts. The flops are those of the work itself"),
       {plainWorkDetail("kernelWidth", "Elements in a kernel row; must be given").forExample(3),
        kernelHeightField(),
        field::number("partials", "Elements of scratch space for all the workers").optional(),
        field::signedNumber("inStride", "The step through the inputs of a run").optional(),
        field::signedNumber("weightsStride", "The step through the weights of a run").optional()},
       convEdgeFields()});
}

} // namespace

void addVerticalMacConvolution(Registry& registry) {
  registry.add({
      .name = "poplin::ConvPartialVerticalMac",
      .summary = "Depthwise convolutions, one in each lane of a vector",
      .parameters = {"inputType", "partialsType", "useLimitedVer", "convGroupsPerGroup"},
      .combinations =
          [] {
            return only(Type::Half) * oneOf(Type::Half, Type::Float) * oneOf(false, true) *
                   oneOf(4, 8, 16);
          },
      .fields = verticalMacFields(),
      .runsOn = RunsOn::Tile,
      .fidelity = Fidelity::Detailed,
      .slips = {"Lengths are stored minus one but priced as they stand, so a run of two or more is "
                "charged one element too few. Work in plain terms is priced in full.",
                "Zeroing and summing the partials are charged in worker cycles, not tile cycles. "
                "In plain terms that is so only for their fixed overheads.",
                "The flops of summing the partials are counted for only one set of convolutions."},
      .estimator = Estimator::of<verticalMac>(),
      .storedFields = storedVerticalMac,
  });
}

} // namespace vcost::poplin
