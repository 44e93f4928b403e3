#include "common/declaring.hpp"
#include "popops/elementwise.hpp"
#include "popops/families.hpp"
#include "popops/scalar_edge.hpp"
#include "popops/scaled_kernels.hpp"

#include <utility>

namespace vcost::popops {
namespace {

// The families name one, two or three types. An operand that is not named has the type of A.

template <auto Formula, ScaledOp Op>
Estimate withThreeTypes(const Vertex& v, const IpuTarget& ipu, Type aType, Type bType,
                        Type scaleType, bool constrained) {
  return Formula(v, ipu, {Op, aType, bType, scaleType, constrained});
}

template <auto Formula, ScaledOp Op>
Estimate withScaleType(const Vertex& v, const IpuTarget& ipu, Type type, Type scaleType,
                       bool constrained) {
  return Formula(v, ipu, {Op, type, type, scaleType, constrained});
}

template <auto Formula, ScaledOp Op>
Estimate withOneType(const Vertex& v, const IpuTarget& ipu, Type type, bool constrained) {
  return Formula(v, ipu, {Op, type, type, type, constrained});
}

Combinations commonScaledTypes() {
  using enum Type;
  return (only(Float, Float, Float) + only(Half, Half) * oneOf(Half, Float)) * oneOf(false, true) +
         only(Int, Int, Int, false) + only(UnsignedInt, UnsignedInt, UnsignedInt, false);
}

Combinations scaledAddTypes() {
  using enum Type;
  return commonScaledTypes() +
         (only(Half, Float) + only(Float, Half)) * oneOf(Half, Float) * oneOf(false);
}

Combinations scaledSubtract1DTypes() {
  return commonScaledTypes() + only(Type::Half, Type::Float, Type::Half) * oneOf(false, true);
}

Combinations halfDataWithEitherScale() {
  return oneOf(Type::Half) * oneOf(Type::Half, Type::Float) * oneOf(false, true);
}

Combinations scaledSubtract2DTypes() {
  using enum Type;
  return halfDataWithEitherScale() + only(Float, Float) * oneOf(false, true) +
         only(Int, Int, false) + only(UnsignedInt, UnsignedInt, false);
}

Combinations axpbyTypes() {
  return halfDataWithEitherScale() + only(Type::Float, Type::Float, false);
}

/// Kernels with half operands and a float scale test whether a half scale would do.
FieldSpecs toleranceOfFloatScale(const Arguments& arguments) {
  const std::size_t scale = arguments.size() - 2;
  const auto is = [&](std::size_t at, Type type) { return arguments[at].as<Type>() == type; };
  if (scale == 0 || !is(scale, Type::Float) || !is(0, Type::Half) || !is(scale - 1, Type::Half)) {
    return {};
  }
  return {scaleTolerance()};
}

/// Adds to `family` what all scaled vertices declare alike.
void addScaled(Registry& registry, ScaledOp op, Family family) {
  if (scalesBoth(op)) {
    ipu::declaredFields(family).push_back(scalarEdge("scaleA", "The factor of A"));
  }
  ipu::declaredFields(family).push_back(scalarEdge("scaleB", "The factor of B"));
  family.parameters.emplace_back("memConstrained");
  family.fieldsFor = toleranceOfFloatScale;
  family.fidelity = Fidelity::Detailed;
  registry.add(std::move(family));
}

void addScaled1D(Registry& registry, ScaledOp op, Family family) {
  const LayoutUse bLayout = op == ScaledOp::AxPlusBy ? LayoutUse::Pointer : LayoutUse::Ignored;
  family.name += "Supervisor";
  family.summary += " over a vector, on a whole tile";
  family.fields =
      FieldSpecs{vectorOperand("A").pricedByLayout(),
                 field::number("B", "Second operands").sameAs("A").pricedByLayout(bLayout),
                 field::number("size", "The stored element count").sameAs("A")};
  family.runsOn = RunsOn::Tile;
  family.slips.insert(
      family.slips.end(),
      {"Vectors that do not divide evenly among the workers are not charged, unless A is half and "
       "B is float.",
       "With memConstrained and interleaved memory, a long loop over operands of one type costs "
       "nothing after its first vector."});
  addScaled(registry, op, std::move(family));
}

void addScaled2D(Registry& registry, ScaledOp op, Family family) {
  family.name += "2D";
  family.summary += " over several rows, on one worker";
  family.fields = FieldSpecs{rowsOperand("A").pricedByLayout(),
                             field::extent("B", "Second operands").sameAs("A").pricedByLayout()};
  family.runsOn = RunsOn::Worker;
  family.slips.emplace_back(
      "Unpacking B's pointers is charged only if the outer layout of A is ShortSpan.");
  addScaled(registry, op, std::move(family));
}

void addScaledSums(Registry& registry) {
  using enum ScaledOp;
  constexpr const char* kCastSlip = "Converting B or the scale to the type of A is not charged.";
  const std::vector<std::string> threeTypes{"aType", "bType", "scaleType"};
  Family add{.name = "popops::ScaledAdd",
             .summary = "A += scaleB * B",
             .parameters = threeTypes,
             .combinations = scaledAddTypes,
             .estimator = Estimator::of<withThreeTypes<scaled1D, Add>>()};
  addScaled1D(registry, Add, add);
  add.slips = {kCastSlip};
  add.estimator = Estimator::of<withThreeTypes<scaled2D, Add>>();
  addScaled2D(registry, Add, add);

  addScaled1D(registry, Subtract,
              {.name = "popops::ScaledSubtract",
               .summary = "A -= scaleB * B",
               .parameters = threeTypes,
               .combinations = scaledSubtract1DTypes,
               .estimator = Estimator::of<withThreeTypes<scaled1D, Subtract>>()});
  addScaled2D(registry, Subtract,
              {.name = "popops::ScaledSubtract",
               .summary = "A -= scaleB * B",
               .parameters = {"type", "scaleType"},
               .combinations = scaledSubtract2DTypes,
               .slips = {kCastSlip},
               .estimator = Estimator::of<withScaleType<scaled2D, Subtract>>()});
}

template <ScaledOp Op> void addAxpby(Registry& registry, const char* name, const char* summary) {
  constexpr const char* kFlopSlip =
      "Where data and scales have one type, 2 flops an element are counted instead of 3.";
  constexpr const char* kFourSlip =
      "With half data and float scales, a run of exactly 4 elements costs as much as an empty one.";
  Family family{.name = name,
                .summary = summary,
                .parameters = {"type", "scaleType"},
                .combinations = axpbyTypes};
  family.slips = {kFlopSlip, kFourSlip,
                  "With half data and float scales, the leftover is taken modulo the workers, "
                  "though they work on pairs."};
  family.estimator = Estimator::of<withScaleType<scaled1D, Op>>();
  addScaled1D(registry, Op, family);
  family.slips = {kFlopSlip, kFourSlip,
                  "With half data and float scales, the overhead of a row multiplies its cycles "
                  "instead of adding to them, and flops count rows instead of elements."};
  family.estimator = Estimator::of<withScaleType<scaled2D, Op>>();
  addScaled2D(registry, Op, family);
}

void addXMinusAxpby(Registry& registry) {
  constexpr ScaledOp kPricedAs = ScaledOp::AxPlusBy;
  Family family{.name = "popops::XMinusaXPlusbY",
                .summary = "A = A - scaleA * A + scaleB * B",
                .parameters = {"type"},
                .combinations = [] { return oneOf(Type::Half) * oneOf(false, true); },
                .slips = {"Only 2 flops an element are counted."},
                .estimator = Estimator::of<withOneType<scaled1D, kPricedAs>>()};
  addScaled1D(registry, kPricedAs, family);
  family.estimator = Estimator::of<withOneType<scaled2D, kPricedAs>>();
  addScaled2D(registry, kPricedAs, family);
}

} // namespace

void addScaledAdds(Registry& registry) {
  addScaledSums(registry);
  addAxpby<ScaledOp::AxPlusBy>(registry, "popops::aXPlusbY", "A = scaleA * A + scaleB * B");
  addAxpby<ScaledOp::AxMinusBy>(registry, "popops::aXMinusbY", "A = scaleA * A - scaleB * B");
  addXMinusAxpby(registry);
}

} // namespace vcost::popops
