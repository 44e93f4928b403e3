#include "common/declaring.hpp"
#include "popops/broadcast_inner_kernels.hpp"
#include "popops/broadcast_loops.hpp"
#include "popops/elementwise.hpp"
#include "popops/families.hpp"

#include <fmt/core.h>

#include <utility>

namespace vcost::popops {
namespace {

using namespace ipu;

[[noreturn, gnu::cold, gnu::noinline]] void rejectEdgeSize(const Vertex& v, std::string_view edge,
                                                           Count given, Count expected,
                                                           std::string_view what) {
  v.reject(edge, fmt::format("has {} where {} is {}; correct it or leave it out", given.value(),
                             what, expected.value()));
}

/// An edge need not be given, but if it is, it must agree with the fields that describe it.
void checkEdgeSize(const Vertex& v, const FieldKey& edge, Count expected, std::string_view what) {
  if (v.has(edge) && v.size(edge) != expected) {
    rejectEdgeSize(v, edge.name(), v.size(edge), expected, what);
  }
}

/// The work list of a 2-D vertex, read in place.
class InnerWorkList {
public:
  explicit InnerWorkList(const Vertex& v) : words_(v.list("workList")) {
    v.require(words_.size() >= 3 && words_.size() % 2 == 1 && words_[0] == rows() - 1, "workList",
              "must be the number of rows minus one, then a length and a block count for each "
              "row, as in [1,8,4,16,2]");
  }

  [[nodiscard]] std::size_t rows() const { return words_.size() / 2; }
  [[nodiscard]] Blocks operator[](std::size_t row) const {
    return {.length = words_[2 * row + 1], .count = words_[2 * row + 2]};
  }

private:
  List words_;
};

template <typename RowSize>
void checkEdgeRows(const Vertex& v, const FieldKey& edge, InnerWorkList work,
                   const RowSize& rowSize) {
  checkEdgeSize(v, edge, work.rows(), "the number of rows in 'workList'");
  if (v.value(edge).kind() != ValueView::Kind::List) {
    return;
  }
  const List given = v.list(edge);
  for (std::size_t row = 0; row != work.rows(); ++row) {
    if (given[row] != rowSize(work[row])) {
      rejectEdgeSize(v, edge.name(), given[row], rowSize(work[row]),
                     "the size of that row in 'workList'");
    }
  }
}

/// What an inner broadcast spends before it reaches its routine.
struct InnerEntry {
  Count supervisor;  ///< Of the 1-D vertex.
  Count halfWorker;  ///< Of the 1-D vertex.
  Count floatWorker; ///< Of the 1-D vertex.
  Count overRows;    ///< Of the 2-D vertex.
};

/// What the vertices of one operation spend outside its routine.
struct InnerOverheads {
  InnerEntry outOfPlace;
  InnerEntry inPlace;
  Count perSlice = 17; ///< Only if there are several.
  /// Two workers must not write to one word, so odd blocks of halves are dealt out in pairs.
  Count pairing = 7;
  Count perHalfRow = 15;
  Count perFloatRow = 9;
};

constexpr InnerOverheads kInnerAdd{
    .outOfPlace = {.supervisor = 19, .halfWorker = 22, .floatWorker = 20, .overRows = 7},
    .inPlace = {.supervisor = 13, .halfWorker = 21, .floatWorker = 19, .overRows = 6}};
constexpr InnerOverheads kInnerSubtract{
    .outOfPlace = {.supervisor = 19, .halfWorker = 22, .floatWorker = 20, .overRows = 8},
    .inPlace = {.supervisor = 19, .halfWorker = 22, .floatWorker = 20, .overRows = 8}};
constexpr InnerOverheads kInnerMultiply{
    .outOfPlace = {.supervisor = 13, .halfWorker = 45, .floatWorker = 36, .overRows = 6},
    .inPlace = {.supervisor = 19, .halfWorker = 46, .floatWorker = 37, .overRows = 7},
    .perHalfRow = 13};
constexpr InnerOverheads kInnerDivide{
    .outOfPlace = {.supervisor = 18, .halfWorker = 24, .floatWorker = 19, .overRows = 10},
    .inPlace = {.supervisor = 16, .halfWorker = 24, .floatWorker = 19, .overRows = 9},
    .pairing = 0};

constexpr const InnerOverheads& innerOverheadsOf(BinaryOp op) {
  switch (op) {
  case BinaryOp::Add:
    return kInnerAdd;
  case BinaryOp::Multiply:
    return kInnerMultiply;
  case BinaryOp::Divide:
    return kInnerDivide;
  default:
    return kInnerSubtract;
  }
}

template <bool InPlace>
Estimate innerBroadcast1D(const Vertex& v, const IpuTarget& ipu, BinaryOp op, Type type) {
  const Count slices = v.number("bSlicesM1") + 1;
  const Blocks slice{.length = v.number("bSliceLen"), .count = v.number("bBroadcastFactor")};
  const Count elements = slices * slice.elements();
  checkEdgeSize(v, "B", slices * slice.length, "bSliceLen * (bSlicesM1 + 1)");
  for (const FieldKey edge : {FieldKey("data"), FieldKey("out")}) {
    checkEdgeSize(v, edge, elements, "bSliceLen * (bSlicesM1 + 1) * bBroadcastFactor");
  }

  const InnerOverheads& costs = innerOverheadsOf(op);
  const InnerEntry& entry = InPlace ? costs.inPlace : costs.outOfPlace;
  const Count pairing = when(slice.length % 2 == 1, costs.pairing);
  const InnerKernel kernel{op, type, InPlace, ipu.vectorWidth(type)};
  const Blocks share{.length = slice.length, .count = ceilDiv(slice.count, ipu.workerContexts)};
  const SharedWork work{.supervisor = entry.supervisor,
                        .setup =
                            type == Type::Half ? entry.halfWorker + pairing : entry.floatWorker,
                        .loop = slices * (when(slices > 1, costs.perSlice) + kernel.cycles(share))};
  return {.cycles = work.cycles(v, ipu), .flops = flopsOf(op, type, elements)};
}

template <bool InPlace>
Estimate innerBroadcast2D(const Vertex& v, const IpuTarget& ipu, BinaryOp op, Type type) {
  const InnerWorkList work(v);
  checkEdgeRows(v, "B", work, [](Blocks row) { return row.length; });
  for (const FieldKey edge : {FieldKey("data"), FieldKey("out")}) {
    checkEdgeRows(v, edge, work, [](Blocks row) { return row.elements(); });
  }

  const InnerOverheads& costs = innerOverheadsOf(op);
  const Count perRow = type == Type::Half ? costs.perHalfRow : costs.perFloatRow;
  const InnerKernel kernel{
      .op = op, .type = type, .inPlace = false, .vectorWidth = ipu.vectorWidth(type)};
  Count cycles = (InPlace ? costs.inPlace : costs.outOfPlace).overRows;
  Count elements;
  for (std::size_t row = 0; row != work.rows(); ++row) {
    cycles += perRow + kernel.cycles(work[row]);
    elements += work[row].elements();
  }
  return {.cycles = cycles, .flops = flopsOf(op, type, elements)};
}

/// What the workers of an outer broadcast share out.
enum class OuterSplit : std::uint8_t { Rows, Columns };

template <bool InPlace, OuterSplit Split>
Estimate outerBroadcast(const Vertex& v, const IpuTarget& ipu, BinaryOp op, Type type,
                        bool allowMisaligned) {
  constexpr Count kWorkerSetup = 15;
  constexpr Count kPerAlignedRow = 7;
  constexpr Count kPerMisalignedRow = 25;
  constexpr Count kSeparateStore = 1; // Unless it shares a cycle with the load.
  const Count rows = v.number("rows");
  const Count columns = v.number("columns");
  for (const FieldKey edge : {FieldKey("data"), FieldKey("out")}) {
    checkEdgeSize(v, edge, rows * columns, "rows * columns");
  }

  constexpr bool kByRow = Split == OuterSplit::Rows;
  const Count rowsEach = kByRow ? ceilDiv(rows, ipu.workerContexts) : rows;
  const Count columnsEach = kByRow ? columns : ceilDiv(columns, ipu.workerContexts);
  const Count access = when(!InPlace || !ipu.assumeInterleavedMemory, kSeparateStore);
  const Pass pass = passOf(kBroadcastLoops.find(op, type, false), ipu, type, access);
  const Count perRow = allowMisaligned ? kPerMisalignedRow : kPerAlignedRow;
  const SharedWork work{.setup = kWorkerSetup,
                        .loop = rowsEach * (perRow + pass.paddedCyclesFor(columnsEach))};
  return {.cycles = work.cycles(v, ipu), .flops = flopsOf(op, type, rows * columns)};
}

template <bool InPlace> void addInnerBroadcasts(Registry& registry) {
  const auto add = [&](FieldKind edgeKind, Family family) {
    declaredFields(family).push_back(
        FieldSpec(edgeKind, "B", "The elements that repeat").optional());
    declaredFields(family).push_back(FieldSpec(edgeKind, "data", "Elements to process").optional());
    if (InPlace) {
      family.name += "InPlace";
      family.summary += ", in place";
    } else {
      declaredFields(family).push_back(FieldSpec(edgeKind, "out", "Results").optional());
    }
    family.parameters = {"op", "type"};
    family.combinations = [] {
      using enum BinaryOp;
      return oneOf(Add, Subtract, Multiply, Divide) * oneOf(Type::Half, Type::Float);
    };
    family.fidelity = Fidelity::Detailed;
    registry.add(std::move(family));
  };
  add(FieldKind::Number,
      {
          .name = "popops::BroadcastVectorInner1D",
          .summary = "Combines each block of a vector with a slice of B, on all workers",
          .fields =
              FieldSpecs{
                  field::number("bSliceLen", "Elements in a slice of B, and so in a block"),
                  field::number("bSlicesM1", "Slices of B, minus one").forExample(0),
                  field::number("bBroadcastFactor", "Consecutive blocks that use each slice")},
          .runsOn = RunsOn::Tile,
          .slips = {"MULTIPLY pays twice for setting up each worker."},
          .estimator = Estimator::of<innerBroadcast1D<InPlace>>(),
      });
  Family overRows{
      .name = "popops::BroadcastVectorInner2D",
      .summary = "Combines each block of several rows with that row's B, on one worker",
      .fields =
          FieldSpecs{field::list("workList", "The number of rows minus one, then for each row the "
                                             "elements in its B and the number of its blocks")
                         .forExample({1, 64, 8, 7, 3})},
      .runsOn = RunsOn::Worker,
      .estimator = Estimator::of<innerBroadcast2D<InPlace>>(),
  };
  if (InPlace) {
    overRows.slips = {"MULTIPLY on halves is priced with the out-of-place routine."};
  }
  add(FieldKind::Extent, std::move(overRows));
}

template <bool InPlace, OuterSplit Split> void addOuterBroadcast(Registry& registry) {
  constexpr bool kByRow = Split == OuterSplit::Rows;
  addOverVector(
      registry, InPlace,
      {
          .name = kByRow ? "popops::BroadcastVectorOuterByRow1D"
                         : "popops::BroadcastVectorOuterByColumn1D",
          .summary = kByRow ? "Combines each row of a matrix with a scalar of B, split by rows"
                            : "Combines each row of a matrix with a scalar of B, split by columns",
          .parameters = {"op", "type", "allowMisaligned"},
          .combinations =
              [] {
                using enum BinaryOp;
                return oneOf(Add, Subtract, Multiply) * oneOf(Type::Half, Type::Float) *
                       oneOf(false, true);
              },
          .fields = FieldSpecs{field::number("data", "Elements to process").optional(),
                               field::number("rows", "Rows of the matrix"),
                               field::number("columns", "Elements in each row"),
                               field::number("B", "Scalars, which the rows take in rotation")
                                   .atLeast(1)
                                   .optional()},
          .slips = {"A row is not rounded to whole vectors, so it costs up to one pass too much."},
          .estimator = Estimator::of<outerBroadcast<InPlace, Split>>(),
      });
}

template <bool InPlace> void addVectorBroadcastFamilies(Registry& registry) {
  addInnerBroadcasts<InPlace>(registry);
  addOuterBroadcast<InPlace, OuterSplit::Rows>(registry);
  addOuterBroadcast<InPlace, OuterSplit::Columns>(registry);
}

} // namespace

void addVectorBroadcasts(Registry& registry) {
  addVectorBroadcastFamilies<false>(registry);
  addVectorBroadcastFamilies<true>(registry);
}

} // namespace vcost::popops
