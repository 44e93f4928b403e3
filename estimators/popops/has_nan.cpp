#include "common/agreement.hpp"
#include "common/loops.hpp"
#include "popops/families.hpp"
#include "popops/scalar_edge.hpp"

#include <bit>

namespace vcost::popops {
namespace {

using namespace ipu;

/// The kernels accumulate all elements, so that one NaN or infinity shows in the total.
Count nanScanCycles(const IpuTarget& ipu, Type type, bool orInfinity, Count elements) {
  const Count width = ipu.vectorWidth(type);
  if (type == Type::Float) {
    const Run run = inVectors(elements, 2 * width);
    return 10 + (orInfinity ? 3 : 2) * run.vectors + run.leftover;
  }
  if (orInfinity) {
    const Run run = inVectors(elements, 2 * width);
    return 12 + 2 * (run.vectors + std::popcount(run.leftover.value()));
  }
  const Run run = inVectors(elements, width);
  return 12 + 3 * run.vectors + run.leftover;
}

/// Examining the total.
constexpr Count nanVerdictCycles(Type type, bool orInfinity) {
  return (type == Type::Float ? 7 : 11) + when(orInfinity, 1);
}

Estimate hasNaN1D(const Vertex& v, const IpuTarget& ipu, Type type, bool orInfinity) {
  constexpr Count kSupervisor = 24;
  constexpr Count kSetup = 17;
  const Count grain = 8 / sizeOf(type);
  const Count grainsEach = v.number("sizeIn8BytesPerWorker");
  const Count spareGrains = v.number("remWorkerId");
  const Count leftover = v.number("remWorkerExtras");
  v.require(spareGrains < ipu.workerContexts, "remWorkerId",
            "must be less than the number of workers; what all of them take belongs in "
            "'sizeIn8BytesPerWorker'");
  requireSize(v, "in", (grainsEach * ipu.workerContexts + spareGrains) * grain + leftover,
              "the elements that the other fields deal out");
  const Count elements = (grainsEach + when(spareGrains != 0, 1)) * grain + leftover;
  const Count busiest =
      kSetup + nanScanCycles(ipu, type, orInfinity, elements) + nanVerdictCycles(type, orInfinity);
  return {.cycles = onAllWorkers(ipu, kSupervisor, busiest), .flops = elements};
}

Estimate hasNaN2D(const Vertex& v, const IpuTarget& ipu, Type type, bool orInfinity) {
  constexpr Count kEarlyExit = 6;
  constexpr Count kSetup = 9;
  const List rowSizes = v.list("in");
  if (rowSizes.empty()) {
    return {.cycles = kEarlyExit, .runsOn = RunsOn::Worker};
  }
  const Count rows =
      sumOverRows(rowSizes, [&](Count size) { return nanScanCycles(ipu, type, orInfinity, size); });
  return {.cycles = ipu.workerContexts * (kSetup + rows + nanVerdictCycles(type, orInfinity)),
          .flops = sum(rowSizes)};
}

Combinations nanChecks() { return oneOf(Type::Half, Type::Float) * oneOf(false, true); }

} // namespace

void addNaNChecks(Registry& registry) {
  registry.add({
      .name = "popops::HasNaNOrInf1D",
      .summary = "Looks for a NaN, or also for an infinity, in a vector, on all workers",
      .parameters = {"type", "orInfinity"},
      .combinations = nanChecks,
      .fields =
          FieldSpecs{
              field::number("sizeIn8BytesPerWorker", "8-byte grains that every worker takes"),
              field::number("remWorkerId", "Workers that take one grain more").forExample(2),
              field::number("remWorkerExtras", "Elements after the last grain").forExample(1),
              field::number("in", "Elements in all").optional(),
              scalarEdge("outSetIfFound", "The result")},
      .runsOn = RunsOn::Tile,
      .fidelity = Fidelity::Detailed,
      .slips = {"The flops are those of the busiest worker alone."},
      .estimator = Estimator::of<hasNaN1D>(),
  });
  registry.add({
      .name = "popops::HasNaNOrInf2D",
      .summary = "Looks for a NaN, or also for an infinity, in several rows, on one worker",
      .parameters = {"type", "orInfinity"},
      .combinations = nanChecks,
      .fields =
          FieldSpecs{field::list("in", "Elements in each row"), scalarEdge("out", "The result")},
      .runsOn = RunsOn::Tile,
      .fidelity = Fidelity::Detailed,
      .estimator = Estimator::of<hasNaN2D>(),
      .occupies = Occupies::OneWorker,
  });
}

} // namespace vcost::popops
