#include "common/doubt.hpp"
#include "common/loops.hpp"
#include "common/pointers.hpp"
#include "popnn/families.hpp"
#include "popnn/pooling_work.hpp"

#include <fmt/core.h>

#include <utility>

namespace vcost::popnn {
namespace {

using namespace ipu;

/// What sets one pooling kernel apart. All nest the same loops: rows, sweeps, groups, vectors of a
/// group, positions.
struct PoolingKernel {
  Count setup;                   ///< Paid only by a worker that has rows.
  Count betweenGroups;           ///< Moving the pointers on.
  PipelinedLoop sweep;           ///< Over the positions, for one vector of channels.
  bool readsActivations = false; ///< Both tensors of the forward pass.
  bool scales = false;           ///< One more flop for each output.
  bool onOneWorker = false;
};

constexpr PoolingKernel kMaxPooling{
    .setup = 9, .betweenGroups = 4, .sweep = {.first = 7, .next = 3}};
constexpr PoolingKernel kMaxPoolingScale{.setup = 9,
                                         .betweenGroups = 4,
                                         .sweep = {.first = 7, .next = 3},
                                         .scales = true,
                                         .onOneWorker = true};
constexpr PoolingKernel kMaxPoolingGrad{
    .setup = 15, .betweenGroups = 6, .sweep = {.first = 10, .next = 5}, .readsActivations = true};
constexpr PoolingKernel kSumPooling{
    .setup = 10, .betweenGroups = 4, .sweep = {.first = 8, .next = 3}, .scales = true};

/// Before pooling, the workers fill the output with the identity, a vector a cycle.
Count identityFillCycles(const PoolingWork& work, Count worker, Count workers) {
  constexpr Count kPerGroup = 4;
  const Count each = work.positions() * work.vectorsPerGroup() / workers;
  // A slip: the leftover is reckoned from the positions, not the vectors.
  const Count dealt = each * workers;
  const bool takesLeftover = dealt > work.positions() || worker < work.positions() - dealt;
  return work.groups() * (kPerGroup + each + when(takesLeftover, 1));
}

Count poolingRowCycles(const PoolingKernel& kernel, const PoolingWork& work, PoolingShare share) {
  constexpr Count kPerRow = 15;
  constexpr Count kPerSweep = 23;
  constexpr Count kPerGroup = 2;
  const Count sweepOverhead =
      kPerSweep + work.groups() * kPerGroup + (work.groups() - 1) * kernel.betweenGroups;
  const Count perVector = share.sweeps * kernel.sweep.first + share.steps * kernel.sweep.next;
  return share.rows * kPerRow + share.sweeps * sweepOverhead +
         work.groups() * work.vectorsPerGroup() * perVector;
}

struct PoolingWorkerCycles {
  Count setup;
  Count fill;
  Count rows;

  [[nodiscard]] Count total() const { return setup + fill + rows; }
};

template <const PoolingKernel& Kernel>
Estimate pooling(const Vertex& v, const IpuTarget& ipu, Type type) {
  constexpr Count kSupervisor = 13;
  constexpr Count kEntryAndExit = 24;
  const PoolingWork work(v, ipu, type);
  if (v.has("out") && v.number("out") != work.positions() * work.channels()) {
    v.reject("out", fmt::format("must be {}, the positions times the padded channels",
                                (work.positions() * work.channels()).value()));
  }

  const Count unpackOut = unpackCycles(v.layout("out"));
  const Count idleSetup = kEntryAndExit + unpackOut + unpackCycles(v.layout("startPos"));
  const Count busySetup = idleSetup + Kernel.setup + 2 * unpackCycles(v.listLayout("workList")) +
                          when(Kernel.readsActivations, unpackOut + unpackCycles(v.layout("in")));

  PoolingWorkerCycles busiest;
  Count steps;
  for (Count worker = 0; worker != ipu.workerContexts; worker += 1) {
    const PoolingShare share = work.shareOf(worker);
    const PoolingWorkerCycles cycles{.setup = share.rows == 0 ? idleSetup : busySetup,
                                     .fill = identityFillCycles(work, worker, ipu.workerContexts),
                                     .rows = poolingRowCycles(Kernel, work, share)};
    busiest = cycles.total() > busiest.total() ? cycles : busiest;
    steps += share.steps;
  }
  const Estimate estimate{
      .cycles = v.part("setup", onAllWorkers(ipu, kSupervisor, busiest.setup)) +
                v.part("initialising the output", ipu.workerContexts * busiest.fill) +
                v.part("pooling", ipu.workerContexts * busiest.rows),
      .flops = work.channels() * (steps + when(Kernel.scales, work.positions()))};
  return Kernel.onOneWorker ? doubted(v, estimate, kSharedButOnOneWorker) : estimate;
}

Combinations poolingTypes() { return oneOf(Type::Half, Type::Float); }

FieldSpec unpriced(std::string_view name, std::string_view meaning) {
  return field::number(name, meaning).optional();
}

/// Completes a family that has its name, summary and fidelity, and any fields and slips of its own.
template <const PoolingKernel& Kernel> Family poolingFamily(Family family) {
  FieldSpecs fields = PoolingWork::fields();
  fields.insert(
      fields.end(),
      {unpriced("in", "Input elements")
           .pricedByLayout(Kernel.readsActivations ? LayoutUse::Pointer : LayoutUse::Ignored),
       unpriced("out", "Output elements").pricedByLayout(),
       unpriced("inStrideD", "Vectors between the inputs of a sweep along a row"),
       unpriced("outStrideD", "Vectors between the outputs of a sweep along a row"),
       unpriced("inSliceSize", "Input elements in one group of channels"),
       unpriced("outSliceSize", "Output elements in one group of channels")});
  if (family.fields) {
    fields.insert(fields.end(), family.fields->begin(), family.fields->end());
  }
  family.fields = std::move(fields);
  family.parameters = {"type"};
  family.combinations = poolingTypes;
  family.runsOn = RunsOn::Tile;
  family.occupies = Kernel.onOneWorker ? Occupies::OneWorker : Occupies::WhatItRunsOn;
  family.slips.insert(
      family.slips.end(),
      {"With several vectors in a group, the wrong workers initialise one vector more; usually "
       "all do.",
       "The flops leave out the first position of each row, for every place in the window."});
  family.estimator = Estimator::of<pooling<Kernel>>();
  family.storedFields = [](const Vertex& v, const Target& target) {
    return PoolingWork(v, target.ipu(), v.arguments()[0].as<Type>()).stored();
  };
  return family;
}

} // namespace

void addPooling(Registry& registry) {
  registry.add(poolingFamily<kMaxPooling>({
      .name = "popnn::MaxPooling",
      .summary = "The largest input in each window, on all workers",
      .fidelity = Fidelity::Detailed,
  }));
  registry.add(poolingFamily<kMaxPoolingGrad>({
      .name = "popnn::MaxPoolingGrad",
      .summary = "Adds each gradient to the inputs that were its window's largest, on all workers",
      .fields = FieldSpecs{unpriced("fwdActsIn", "Input elements of the forward pass"),
                           unpriced("fwdActsOut", "Output elements of the forward pass")},
      .fidelity = Fidelity::Detailed,
  }));
  registry.add(poolingFamily<kMaxPoolingScale>({
      .name = "popnn::MaxPoolingGradientScale",
      .summary = "The factor that shares a gradient among the inputs that tie for a window's "
                 "largest, on one worker",
      .fields = FieldSpecs{unpriced("fwdActsOut", "Output elements of the forward pass")},
      .fidelity = Fidelity::Rough,
      .slips = {"It runs on one worker, but is charged the tile cycles of popnn::MaxPooling."},
  }));
  registry.add(poolingFamily<kSumPooling>({
      .name = "popnn::SumPooling",
      .summary = "The scaled sum of each window, for sum and average pooling, on all workers",
      .fields = FieldSpecs{field::real("scale", "The factor applied to each input").optional()},
      .fidelity = Fidelity::Detailed,
  }));
}

} // namespace vcost::popnn
