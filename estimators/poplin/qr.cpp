// The steps of a QR factorisation by Householder reflections.

#include "common/loops.hpp"
#include "poplin/families.hpp"

namespace vcost::poplin {
namespace {

using namespace ipu;

/// The leading elements of a column that earlier steps have finished are known only at run time.
constexpr Count kAssumedPadding = 16;
constexpr const char* kAssumedPaddingSlip = "The padding, known only at run time, is taken as 16.";

/// A pass over a slice of a column, which zeroes the padding and computes on the rest.
struct ColumnPass {
  Count setup;
  Count perZeroed;
  Count perComputed;
  Count setupFlops;

  [[nodiscard]] Estimate over(const IpuTarget& ipu, Count elements, Count offset) const {
    const Count zeroed = min(elements, minusOrZero(kAssumedPadding, offset));
    const Count computed = elements - zeroed;
    const Count busiest = setup + perZeroed * ceilDiv(zeroed, ipu.workerContexts) +
                          perComputed * ceilDiv(computed, ipu.workerContexts);
    return {.cycles = ipu.workerContexts * busiest, .flops = setupFlops + computed};
  }
};

Estimate squareColumn(const Vertex& v, const IpuTarget& ipu) {
  constexpr ColumnPass kPass{.setup = 41, .perZeroed = 2, .perComputed = 5, .setupFlops = 0};
  return kPass.over(ipu, v.number("rowToProcess"), v.number("offset"));
}

Estimate householderVector(const Vertex& v, const IpuTarget& ipu) {
  constexpr ColumnPass kPass{.setup = 47, .perZeroed = 4, .perComputed = 5, .setupFlops = 3};
  return kPass.over(ipu, v.number("v"), v.number("offset"));
}

Estimate reflectRows(const Vertex& v, const IpuTarget& ipu) {
  constexpr Count kSupervisor = 80;
  constexpr Count kFlopsPerElement = 4;
  const Count elements = minusOrZero(v.number("v"), kAssumedPadding);
  const Count share = ceilDiv(elements, ipu.workerContexts);
  const Count dotProduct = 44 + 3 * share;
  const Count subtraction = 32 + 4 * share;
  const Count rows = ceilDiv(v.size("AQRows"), ipu.workerContexts);
  return {.cycles = onAllWorkers(ipu, kSupervisor, rows * (dotProduct + subtraction)),
          .flops = elements * kFlopsPerElement};
}

Estimate gatherColumn(const Vertex& v, const IpuTarget& ipu) {
  constexpr Count kSetup = 32;
  constexpr Count kPerRow = 7;
  const Count rows = ceilDiv(v.size("A"), ipu.workerContexts);
  return {.cycles = ipu.workerContexts * (kSetup + kPerRow * rows)};
}

FieldSpec sliceOffset() {
  return field::number("offset", "Elements of the column that precede this slice").forExample(0);
}

FieldSpec paddingEdge() {
  return field::number("padding", "Elements of the edge that holds the padding").optional();
}

} // namespace

void addQrFactorisation(Registry& registry) {
  registry.add({
      .name = "poplin::experimental::RowCopy",
      .summary = "Gathers a slice of the column that a QR step will reflect, on all workers",
      .fields = FieldSpecs{field::extent("A", "Rows of the matrix; one element of each is copied"),
                           field::number("copiedRow", "The copies").sameAs("A"),
                           field::number("diagonalValueVector",
                                         "Elements that are zeroed or take the diagonal's value")
                               .optional(),
                           sliceOffset().optional(), paddingEdge()},
      .runsOn = RunsOn::Tile,
      .fidelity = Fidelity::Rough,
      .estimator = Estimator::of<gatherColumn>(),
  });
  registry.add({
      .name = "poplin::experimental::PartialSquareElements",
      .summary = "Squares a slice of a column, towards its norm, on all workers",
      .fields = FieldSpecs{field::number("rowToProcess", "Elements in the slice"), sliceOffset(),
                           paddingEdge()},
      .runsOn = RunsOn::Tile,
      .fidelity = Fidelity::Rough,
      .slips = {kAssumedPaddingSlip},
      .estimator = Estimator::of<squareColumn>(),
  });
  registry.add({
      .name = "poplin::experimental::Householder",
      .summary = "Turns a slice of a column into one of a Householder vector, on all workers",
      .fields =
          FieldSpecs{field::number("v", "Elements in the slice"), sliceOffset(), paddingEdge(),
                     field::real("dotProduct", "The column's squared norm").optional(),
                     field::real("diagonalValue", "Its element on the diagonal").optional()},
      .runsOn = RunsOn::Tile,
      .fidelity = Fidelity::Rough,
      .slips = {kAssumedPaddingSlip},
      .estimator = Estimator::of<householderVector>(),
  });
  registry.add({
      .name = "poplin::experimental::Update",
      .summary = "Applies a Householder reflection to rows of a matrix, on all workers",
      .fields =
          FieldSpecs{field::number("v", "Elements of the Householder vector"),
                     field::extent("AQRows", "Rows to reflect").forExample(12), paddingEdge()},
      .runsOn = RunsOn::Tile,
      .fidelity = Fidelity::Rough,
      .slips = {kAssumedPaddingSlip,
                "Both the rows and the elements of each are divided by the number of workers.",
                "The flops are those of one row."},
      .estimator = Estimator::of<reflectRows>(),
  });
}

} // namespace vcost::poplin
