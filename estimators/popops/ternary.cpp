// The element-wise vertices of three operands: select and clamp.

#include "common/loops.hpp"
#include "popops/elementwise.hpp"
#include "popops/families.hpp"
#include "popops/loop_table.hpp"
#include "popops/scalar_edge.hpp"

#include <utility>

namespace vcost::popops {
namespace {

using namespace ipu;

constexpr Count kTernarySetup = 5;
constexpr Count kTernaryPerRow = 6;

template <bool InPlace> List firstOperandRows(const Vertex& v) {
  return InPlace ? v.list("in1Out") : v.list("in1");
}

template <bool InPlace> Count selectRows(const Vertex& v, const IpuTarget& /*ipu*/) {
  constexpr Count kPerElement = 5; // Three loads, a conditional move and a store.
  const List rowSizes = firstOperandRows<InPlace>(v);
  const Count rows = rowSizes.size();
  const Count elements = InPlace ? rows * rows : sum(rowSizes);
  return kTernarySetup + kTernaryPerRow * rows + kPerElement * elements;
}

/// Rows of a type narrower than a word are taken to be misaligned.
Count selectBetweenScalars(const Vertex& v, const IpuTarget& /*ipu*/, Type type) {
  constexpr Count kSetup = 10;
  return kSetup + sumOverRows(v.list("in3"), [&](Count size) {
           if (type == Type::Bool) {
             return 66 + 17 * (size / 4);
           }
           const Count halfEnds = size % 2 == 0 ? 30 : 23;
           return (type == Type::Half ? halfEnds : 8) + 4 * size;
         });
}

/// With one condition for all elements, each row is a plain copy.
template <bool InPlace> Count selectByScalar(const Vertex& v, const IpuTarget& /*ipu*/, Type type) {
  constexpr Count kSetup = 12;
  constexpr Count kPerRow = 35;
  constexpr Count kPerOddByte = 5;
  return kSetup + sumOverRows(firstOperandRows<InPlace>(v), [&](Count size) {
           const Run words = inVectors(size, 4 / sizeOf(type));
           return kPerRow + words.vectors + kPerOddByte * words.leftover * sizeOf(type);
         });
}

template <bool InPlace> Estimate clampRows(const Vertex& v, const IpuTarget& ipu, Type type) {
  const List rowSizes = firstOperandRows<InPlace>(v);
  const Pass pass = isFloating(type)
                        ? Pass{.cycles = 2, .elements = ipu.dataPathWidth / (8 * sizeOf(type))}
                        : Pass{.cycles = 7, .elements = 1};
  const Count rows = sumOverRows(
      rowSizes, [&](Count size) { return kTernaryPerRow + pass.paddedCyclesFor(size); });
  return {.cycles = kTernarySetup + rows, .flops = sum(rowSizes) * flopsIfFloating(type, 2)};
}

Combinations clampTypes() { return oneOf(Type::Int, Type::Half, Type::Float); }

Combinations selectTypes() { return clampTypes() + oneOf(Type::Bool, Type::UnsignedInt); }

enum class TernaryShape : std::uint8_t { Rows, Scalar };

FieldSpec ternaryOperand(TernaryShape shape, std::string_view edge, std::string_view meaning,
                         const FieldSpec& first) {
  return shape == TernaryShape::Scalar ? scalarEdge(edge, meaning)
                                       : field::extent(edge, meaning).sameAs(first.name);
}

FieldSpecs selectFields(bool inPlace, TernaryShape conditions) {
  const FieldSpec first = rowsOperand(inPlace ? "in1Out" : "in1");
  return {first,
          ternaryOperand(TernaryShape::Rows, "in2", "Taken where the condition fails", first),
          ternaryOperand(conditions, "in3", "The condition", first)};
}

FieldSpecs clampFields(bool inPlace, TernaryShape bounds) {
  const FieldSpec first = rowsOperand(inPlace ? "in1Out" : "in1");
  return {first, ternaryOperand(bounds, "in2", "The lower bound", first),
          ternaryOperand(bounds, "in3", "The upper bound", first)};
}

template <bool InPlace> void addTernariesOverRows(Registry& registry) {
  constexpr const char* kRoundingSlip =
      "A floating-point row pays for a fraction of a vector more than it has, not for whole ones.";
  Family select{.name = "popops::Select",
                .summary = "Takes each element from one of two operands, by its own condition",
                .parameters = {"type"},
                .combinations = selectTypes,
                .fields = selectFields(InPlace, TernaryShape::Rows),
                .estimator = Estimator::of<selectRows<InPlace>>()};
  if (InPlace) {
    select.slips = {"Every row is priced as if it had as many elements as there are rows."};
  }
  addOverRows(registry, InPlace, std::move(select));
  addOverRows(registry, InPlace,
              {.name = "popops::BroadcastSelectorSelect",
               .summary = "Copies one of two operands, by a single condition",
               .parameters = {"type"},
               .combinations = selectTypes,
               .fields = selectFields(InPlace, TernaryShape::Scalar),
               .estimator = Estimator::of<selectByScalar<InPlace>>()});
  addOverRows(registry, InPlace,
              {.name = "popops::Clamp",
               .summary = "Limits each element to its own two bounds",
               .parameters = {"type"},
               .combinations = clampTypes,
               .fields = clampFields(InPlace, TernaryShape::Rows),
               .slips = {kRoundingSlip},
               .estimator = Estimator::of<clampRows<InPlace>>()});
  addOverRows(registry, InPlace,
              {.name = "popops::BroadcastClamp",
               .summary = "Limits all elements to the same two bounds",
               .parameters = {"type"},
               .combinations = clampTypes,
               .fields = clampFields(InPlace, TernaryShape::Scalar),
               .slips = {kRoundingSlip},
               .estimator = Estimator::of<clampRows<InPlace>>()});
}

} // namespace

void addTernaryOps(Registry& registry) {
  addTernariesOverRows<false>(registry);
  addTernariesOverRows<true>(registry);
  addOverRows(registry, false,
              {.name = "popops::BroadcastSelect",
               .summary = "Writes one of two scalars for each condition",
               .parameters = {"type"},
               .combinations = selectTypes,
               .fields = FieldSpecs{field::list("in3", "Conditions in each row"),
                                    scalarEdge("in1", "Taken where the condition holds"),
                                    scalarEdge("in2", "Taken where it fails")},
               .estimator = Estimator::of<selectBetweenScalars>()});
}

} // namespace vcost::popops
