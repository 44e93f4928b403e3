// A blocked LU factorisation. The core block is on the diagonal, row blocks are beside it, column
// blocks are below it, and the others trail.

#include "common/loops.hpp"
#include "common/series.hpp"
#include "poplin/families.hpp"

#include <utility>

namespace vcost::poplin {
namespace {

using namespace ipu;

/// The rows or columns of a block that a pivot updates.
enum class PivotReach : std::uint8_t { All, BeyondPivot };

/// Every elimination kernel nests the same loops: pivots, a worker's rows, vectors of a row.
struct EliminationKernel {
  Count lanes;
  Count perPivot;
  Count perRow;
  Count perVector;
  PivotReach rows;
  PivotReach columns;
};

/// A kernel for rows aligned to 4 bytes, and one for rows aligned to 8.
struct EliminationKernels {
  EliminationKernel scalar;
  EliminationKernel paired;
  Count flopsPerRow; ///< To find the row's multiplier, in the blocks that hold it.
};

// Columns: lanes, per pivot, per row, per vector, rows, columns.
constexpr EliminationKernels kCoreBlock{
    .scalar = {1, 5, 16, 7, PivotReach::BeyondPivot, PivotReach::BeyondPivot},
    .paired = {2, 5, 22, 3, PivotReach::BeyondPivot, PivotReach::BeyondPivot},
    .flopsPerRow = 2};
constexpr EliminationKernels kRowBlock{
    .scalar = {1, 5, 16, 7, PivotReach::BeyondPivot, PivotReach::All},
    .paired = {2, 10, 22, 3, PivotReach::BeyondPivot, PivotReach::All},
    .flopsPerRow = 0};
constexpr EliminationKernels kColumnBlock{
    .scalar = {1, 5, 16, 7, PivotReach::All, PivotReach::BeyondPivot},
    .paired = {2, 10, 22, 3, PivotReach::BeyondPivot, PivotReach::BeyondPivot},
    .flopsPerRow = 2};
constexpr EliminationKernels kTrailingBlock{
    .scalar = {1, 5, 8, 7, PivotReach::All, PivotReach::All},
    .paired = {2, 10, 28, 2, PivotReach::BeyondPivot, PivotReach::All},
    .flopsPerRow = 0};

constexpr Trips tripsOver(Count extent, PivotReach reach) {
  return reach == PivotReach::All ? Trips{extent} : Trips{minusOrZero(extent, 1), 1};
}

/// A shrinking row loses a vector once in `lanes` pivots, so every `lanes`th pivot forms a series.
Count vectorsEliminated(Count pivots, Trips rows, Trips columns, Count lanes) {
  Count vectors;
  for (Count first = 0; first != min(lanes, pivots); first += 1) {
    vectors += nestedTrips(ceilDiv(pivots - first, lanes), {rows.inPass(first), rows.drop * lanes},
                           {ceilDiv(columns.inPass(first), lanes), columns.drop});
  }
  return vectors;
}

template <const EliminationKernels& Kernels>
Estimate eliminateBlock(const Vertex& v, const IpuTarget& ipu, Count alignment) {
  constexpr Count kSetup = 5;
  const EliminationKernel& kernel = alignment == 8 ? Kernels.paired : Kernels.scalar;
  const Count pivots = v.number("depth");
  // A side that a block shares with the core is as long as the core is deep.
  const Count height = v.has("height") ? v.number("height") : pivots;
  const Count width = v.has("width") ? v.number("width") : pivots;

  const Trips rows = tripsOver(height / ipu.workerContexts, kernel.rows);
  const Count busyPivots = kernel.rows == PivotReach::All ? pivots : min(pivots, rows.first);
  const Count rowUpdates = nestedTrips(busyPivots, rows);
  const Count vectors =
      vectorsEliminated(busyPivots, rows, tripsOver(width, kernel.columns), kernel.lanes);
  return {.cycles = kSetup + pivots * kernel.perPivot + rowUpdates * kernel.perRow +
                    vectors * kernel.perVector,
          .flops = rowUpdates * Kernels.flopsPerRow + 2 * vectors * kernel.lanes};
}

template <std::uint64_t PerRow, std::uint64_t PerElement>
Estimate splitBlock(const Vertex& v, const IpuTarget& ipu) {
  const Count height = v.number("height");
  const Count width = v.number("width");
  return {.cycles = height / ipu.workerContexts * (PerRow + PerElement * width),
          .flops = 2 * height * width};
}

FieldSpec blockDepth() { return field::number("depth", "Pivots: the order of the core block"); }

FieldSpec blockHeight() { return field::number("height", "Rows of the block"); }

FieldSpec blockWidth() { return field::number("width", "Columns of the block"); }

FieldSpec blockEdge(std::string_view edge, std::string_view meaning) {
  return field::extent(edge, meaning).optional();
}

/// Completes a family that has its name, summary and estimator, and its own fields and slips.
Family luFamily(Family family, FieldSpecs fields) {
  fields.push_back(blockEdge("sliceLU", "The block, which is changed in place"));
  family.fields = std::move(fields);
  family.summary += ", on all workers";
  family.runsOn = RunsOn::Worker;
  family.occupies = Occupies::WholeTile;
  family.fidelity = Fidelity::Rough;
  family.slips.emplace_back(
      "A worker's share of the rows is rounded down, so fewer rows than workers are free.");
  return family;
}

template <const EliminationKernels& Kernels>
Family eliminationFamily(Family family, FieldSpecs fields) {
  family.parameters = {"alignment"};
  family.combinations = [] { return oneOf(4, 8); };
  family.slips = {Kernels.scalar.rows == PivotReach::All
                      ? "With an alignment of 8, each pivot wrongly takes a row off every worker."
                      : "Each pivot takes a row off every worker instead of one off the block.",
                  "The flops are one worker's."};
  family.estimator = Estimator::of<eliminateBlock<Kernels>>();
  return luFamily(std::move(family), std::move(fields));
}

FieldSpecs splitBlockFields() {
  return {blockHeight(), blockWidth(), blockEdge("sliceL", "The block of the lower factor")};
}

} // namespace

void addLuFactorisation(Registry& registry) {
  registry.add(eliminationFamily<kCoreBlock>(
      {.name = "poplin::experimental::LUDCoreVertex",
       .summary = "Factorises the block on the diagonal, in an LU factorisation"},
      {blockDepth()}));
  registry.add(eliminationFamily<kRowBlock>(
      {.name = "poplin::experimental::LUDRowVertex",
       .summary = "Updates a block beside the diagonal one, in an LU factorisation"},
      {blockDepth(), blockWidth(), blockEdge("sliceLUCore", "The core block")}));
  registry.add(eliminationFamily<kColumnBlock>(
      {.name = "poplin::experimental::LUDColVertex",
       .summary = "Updates a block below the diagonal one, in an LU factorisation"},
      {blockDepth(), blockHeight(), blockEdge("sliceLUCore", "The core block")}));
  registry.add(eliminationFamily<kTrailingBlock>(
      {.name = "poplin::experimental::LUDBlockVertex",
       .summary = "Updates a block of the trailing matrix, in an LU factorisation"},
      {blockDepth(), blockHeight(), blockWidth(),
       blockEdge("sliceLURow", "The row block above this one"),
       blockEdge("sliceLUCol", "The column block beside this one")}));

  registry.add(luFamily({.name = "poplin::experimental::LUDCoreSplitVertex",
                         .summary = "Separates the L and U factors in a block on the diagonal",
                         .estimator = Estimator::of<splitBlock<25, 8>>()},
                        splitBlockFields()));
  registry.add(luFamily({.name = "poplin::experimental::LUDBlockSplitVertex",
                         .summary = "Moves a block below the diagonal into the L factor",
                         .estimator = Estimator::of<splitBlock<12, 4>>()},
                        splitBlockFields()));
}

} // namespace vcost::poplin
