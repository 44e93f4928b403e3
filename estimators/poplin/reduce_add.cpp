#include "common/agreement.hpp"
#include "common/loops.hpp"
#include "poplin/families.hpp"

#include <bit>

namespace vcost::poplin {
namespace {

using namespace ipu;

/// Partials are summed down columns, each as wide as the accumulators.
struct PartialColumns {
  Run outputs;    ///< Whole columns, and the outputs beyond them.
  Count depth;    ///< Partials in a column.
  Count overhead; ///< Starting a column and storing its sums.
};

constexpr Count kAccumulatorBits = 128;

/// All partials lie in one edge, at a fixed stride.
Count stridedPartialsCycles(const IpuTarget& ipu, const PartialColumns& columns, bool interleaved) {
  constexpr Count kSupervisor = 33;
  constexpr Count kSetup = 20;
  const Count loads = ceilDiv(kAccumulatorBits, ipu.dataPathWidth * (interleaved ? 2 : 1));
  const Count perColumn = columns.overhead + 1 + loads * columns.depth;
  const Count busiest = ceilDiv(columns.outputs.vectors, ipu.workerContexts);
  return onAllWorkers(ipu, kSupervisor, kSetup + busiest * perColumn);
}

/// Each partial has an edge of its own, whose pointer is loaded too.
Count scatteredPartialsCycles(const IpuTarget& ipu, const PartialColumns& columns,
                              Type partialsType) {
  constexpr Count kSetup = 32;
  const Count loads = ceilDiv(kAccumulatorBits, ipu.dataPathWidth) + 1;
  const Count perColumn = columns.overhead + loads * columns.depth;
  const Count perNarrowColumn = (partialsType == Type::Float ? 13 : 11) + 2 * columns.depth;
  // The leftover is split into columns whose widths are powers of two.
  const Count narrowColumns = std::popcount(columns.outputs.leftover.value());
  const Run rounds = inVectors(columns.outputs.vectors + narrowColumns, ipu.workerContexts);
  const Count lastRound =
      when(rounds.leftover != 0, narrowColumns != 0 ? perNarrowColumn : perColumn);
  return ipu.workerContexts * (kSetup + rounds.vectors * perColumn + lastRound);
}

Estimate reduceAdd(const Vertex& v, const IpuTarget& ipu, Type outType, Type partialsType,
                   bool singleInput, bool interleaved) {
  const Count outputs = v.number("out");
  const Count depth = v.number("numPartials");
  const bool floatPartials = partialsType == Type::Float;
  const PartialColumns columns{
      .outputs = floatPartials ? inVectors(outputs, 4) : inVectors(outputs, 8),
      .depth = depth,
      .overhead = (floatPartials ? 6 : 8) + when(outType == Type::Float, 1)};
  const Count flops = outputs * (depth - 1);
  if (singleInput) {
    requireSize(v, "partials", outputs * depth, "'out' times 'numPartials'");
    return {.cycles =
                stridedPartialsCycles(ipu, columns, interleaved || ipu.assumeInterleavedMemory),
            .flops = flops};
  }
  return {.cycles = scatteredPartialsCycles(ipu, columns, partialsType), .flops = flops};
}

Combinations reduceAddVariants() {
  return oneOf(Type::Half, Type::Float) * oneOf(Type::Half, Type::Float) *
         (only(false, false) + only(true) * oneOf(false, true));
}

FieldSpecs reduceAddInputs(const Arguments& arguments) {
  if (const bool singleInput = arguments[2].as<bool>(); singleInput) {
    return {field::number("partials", "Elements of all partials but the initial one").optional(),
            field::number("initialPartial", "Elements of the initial partial").sameAs("out")};
  }
  return {field::extent("partials", "Elements of each partial").sameAs("numPartials")};
}

} // namespace

void addReduceAdd(Registry& registry) {
  registry.add({
      .name = "poplin::ReduceAdd",
      .summary = "Adds up the partial results of a convolution, on all workers",
      .parameters = {"outType", "partialsType", "singleInput", "interleavedPartials"},
      .combinations = reduceAddVariants,
      .fields = FieldSpecs{field::number("out", "Sums to produce"),
                           field::number("numPartials", "Partials in each sum; with singleInput, "
                                                        "not counting the initial one")
                               .atLeast(1)
                               .forExample(4),
                           field::number("numElems", "The stored count of sums").sameAs("out")},
      .fieldsFor = reduceAddInputs,
      .runsOn = RunsOn::Tile,
      .fidelity = Fidelity::Detailed,
      .slips = {"With singleInput, the flops leave out the addition of the initial partial.",
                "With singleInput, sums beyond a multiple of 128 bits of partials are free."},
      .estimator = Estimator::of<reduceAdd>(),
  });
}

} // namespace vcost::poplin
