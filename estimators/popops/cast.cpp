#include "common/loops.hpp"
#include "popops/elementwise.hpp"
#include "popops/families.hpp"
#include "popops/scalar_edge.hpp"

#include <array>
#include <bit>
#include <utility>

namespace vcost::popops {
namespace {

using namespace ipu;

constexpr bool isCharType(Type type) {
  return type == Type::Char || type == Type::SignedChar || type == Type::UnsignedChar;
}

/// A kernel to or from an 8-bit type. It converts a fixed block of elements a pass.
struct ByteCast {
  Count setup;
  Count block;
  PipelinedLoop loop;
  std::array<Count, 4> tail; ///< By the elements left over. Any more are converted one by one.

  [[nodiscard]] constexpr Count cycles(Count elements) const {
    const auto [blocks, leftover] = inVectors(elements, block);
    return setup + loop.cycles(blocks) +
           (leftover < tail.size() ? tail[leftover.value()] : tail[1] * leftover);
  }
};

constexpr ByteCast kUnsignedCharToHalf{4, 4, {.first = 14, .next = 9}, {2, 12, 14, 22}};
constexpr ByteCast kHalfToChar{8, 4, {.first = 19, .next = 16}, {2, 14, 21, 29}};
constexpr ByteCast kQuarterToChar{4, 8, {.first = 0, .next = 28}, {2, 5, 5, 5}};
constexpr ByteCast kCharToQuarter{4, 8, {.first = 0, .next = 37}, {2, 7, 7, 7}};
constexpr ByteCast kQuarterToQuarter{4, 8, {.first = 0, .next = 13}, {2, 5, 5, 5}};

constexpr Count kCastPrologue = 19;

/// A conversion that the floating-point unit does in vectors, so that memory sets the pace: a pass
/// makes one store and up to two loads.
Count vectorCastCycles(const IpuTarget& ipu, Type from, Type to, Count elements) {
  const Count perLoad = ipu.dataPathWidth / (8 * sizeOf(from));
  const Count perStore = ipu.dataPathWidth / (8 * sizeOf(to));
  const Count width = min(2 * perLoad, perStore);
  const Count perVector = width > perLoad && !ipu.assumeInterleavedMemory ? 2 : 1;
  const auto [vectors, leftover] = inVectors(elements, width);
  // Each bit of the leftover is tested, and each that is set converts and stores once.
  const Count tail = std::countr_zero(width.value()) + 2 * std::popcount(leftover.value());
  return kCastPrologue + perVector * vectors + tail;
}

/// What one worker spends on a run of elements, once it has the pointers.
Count castRunCycles(const IpuTarget& ipu, Type from, Type to, Count elements) {
  using enum Type;
  if (sizeOf(to) == 8) {
    const bool extendsSign = from == Char || from == Short || from == Int;
    return 3 + elements * (extendsSign ? 5 : 4);
  }
  if (isFloating(from) && isFloating(to)) {
    if (from == Quarter && to == Quarter) {
      return kQuarterToQuarter.cycles(elements);
    }
    if (from == Half || to == Half || from == to) {
      return vectorCastCycles(ipu, from, to, elements);
    }
  }
  if (from == UnsignedChar && to == Half) {
    return kUnsignedCharToHalf.cycles(elements);
  }
  if (from == Half && isCharType(to)) {
    return kHalfToChar.cycles(elements);
  }
  if (from == Quarter && isCharType(to)) {
    return kQuarterToChar.cycles(elements);
  }
  if (isCharType(from) && to == Quarter) {
    return kCharToQuarter.cycles(elements);
  }
  return kCastPrologue + 2 * elements; // Compiled code, an element at a time.
}

constexpr Count castFlops(Type from, Type to, Count elements) {
  return when(isFloating(from) || isFloating(to), elements);
}

Estimate cast1D(const Vertex& v, const IpuTarget& ipu, Type from, Type to) {
  const Count elements = v.number("numElems");
  const SharedWork work{.supervisor = 12,
                        .setup = 18,
                        .loop =
                            castRunCycles(ipu, from, to, ceilDiv(elements, ipu.workerContexts))};
  return {.cycles = work.cycles(v, ipu), .flops = castFlops(from, to, elements)};
}

Estimate cast1DSingleWorker(const Vertex& v, const IpuTarget& ipu, Type from, Type to) {
  constexpr Count kSetup = 5;
  const Count elements = v.number("numElems");
  return {.cycles = kSetup + castRunCycles(ipu, from, to, elements),
          .flops = castFlops(from, to, elements)};
}

Estimate cast2D(const Vertex& v, const IpuTarget& ipu, Type from, Type to) {
  constexpr Count kSetup = 5;
  constexpr Count kPerRow = 11;
  const List rowSizes = v.list("src");
  const Count rows = sumOverRows(
      rowSizes, [&](Count size) { return kPerRow + castRunCycles(ipu, from, to, size); });
  return {.cycles = kSetup + rows, .flops = castFlops(from, to, sum(rowSizes))};
}

Count checkAccuracyWhenCast(const Vertex& /*v*/, const IpuTarget& /*ipu*/) { return 30; }

Combinations castTypes() {
  using enum Type;
  const Combinations chars = oneOf(Char, SignedChar, UnsignedChar);
  const Combinations integers = chars + oneOf(Bool, Short, UnsignedShort, Int, UnsignedInt);
  const Combinations floats = oneOf(Half, Float);
  return (integers + floats) * (integers + floats) + integers * oneOf(LongLong, UnsignedLongLong) +
         oneOf(Quarter) * (chars + floats) + (chars + floats + oneOf(Quarter)) * oneOf(Quarter);
}

FieldSpecs castVectorFields() {
  return {vectorOperand("numElems"), field::number("src", "Operands").sameAs("numElems"),
          field::number("dst", "Results").sameAs("numElems")};
}

void addCast(Registry& registry, Family family) {
  family.parameters = {"fromType", "toType"};
  family.combinations = castTypes;
  family.fidelity = Fidelity::Rough;
  family.slips = {"From quarter to an 8-bit type, or back, the first 8 elements of a run are free.",
                  "Widening a signed char to 64 bits is not charged for extending its sign."};
  registry.add(std::move(family));
}

} // namespace

void addCasts(Registry& registry) {
  addCast(registry, {.name = "popops::Cast1D",
                     .summary = "Converts a vector to another type, on all workers",
                     .fields = castVectorFields(),
                     .runsOn = RunsOn::Tile,
                     .estimator = Estimator::of<cast1D>()});
  addCast(registry, {.name = "popops::Cast1DSingleWorker",
                     .summary = "Converts a vector to another type, on one worker",
                     .fields = castVectorFields(),
                     .runsOn = RunsOn::Worker,
                     .estimator = Estimator::of<cast1DSingleWorker>()});
  addCast(registry,
          {.name = "popops::Cast2D",
           .summary = "Converts several rows to another type, on one worker",
           .fields = FieldSpecs{rowsOperand("src"), field::extent("dst", "Results").sameAs("src")},
           .runsOn = RunsOn::Worker,
           .estimator = Estimator::of<cast2D>()});
  registry.add({
      .name = "popops::CheckAccuracyWhenCast",
      .summary = "Tests whether a scalar stays within a tolerance when it is converted",
      .parameters = {"fromType", "toType"},
      .combinations = [] { return only(Type::Float, Type::Half); },
      .fields = FieldSpecs{field::real("tolerance", "The relative error allowed").optional(),
                           scalarEdge("input", "The value to test"),
                           scalarEdge("output", "Whether it passed")},
      .runsOn = RunsOn::Worker,
      .fidelity = Fidelity::Rough,
      .estimator = Estimator::of<checkAccuracyWhenCast>(),
  });
}

} // namespace vcost::popops
