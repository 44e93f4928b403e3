#include "popops/broadcast_loops.hpp"
#include "popops/elementwise.hpp"
#include "popops/families.hpp"
#include "popops/scalar_edge.hpp"

namespace vcost::popops {
namespace {

using namespace ipu;

/// How many scalars a vertex has.
enum class Scalars : std::uint8_t { One, PerRow };

constexpr Count kScalarBroadcastSetup = 20;

Pass scalarBroadcastPass(const IpuTarget& ipu, BinaryOp op, Type type, bool inPlace,
                         Scalars scalars) {
  using enum BinaryOp;
  constexpr Count kCompiledAccess = 4;
  // Interleaved memory lets the load and the store share a cycle with the arithmetic.
  const Count assemblyAccess = inPlace && ipu.assumeInterleavedMemory ? 0 : 1;
  const bool isAssembly =
      scalars == Scalars::One && (op == Add || op == Subtract || op == Multiply);
  return passOf(kBroadcastLoops.find(op, type, inPlace), ipu, type,
                isAssembly ? assemblyAccess : kCompiledAccess);
}

template <bool InPlace>
Estimate scalarBroadcast1D(const Vertex& v, const IpuTarget& ipu, BinaryOp op, Type type) {
  const Count elements = v.number("data");
  const Pass pass = scalarBroadcastPass(ipu, op, type, InPlace, Scalars::One);
  const SharedWork work{.setup = kScalarBroadcastSetup,
                        .loop = pass.cyclesForShare(elements, ipu.workerContexts)};
  return {.cycles = work.cycles(v, ipu), .flops = flopsOf(op, type, elements)};
}

template <bool InPlace, Scalars HowMany>
Estimate scalarBroadcast2D(const Vertex& v, const IpuTarget& ipu, BinaryOp op, Type type) {
  constexpr Count kPerRow = 28;
  const List rowSizes = v.list("data");
  const Pass pass = scalarBroadcastPass(ipu, op, type, InPlace, HowMany);
  const Count rows =
      sumOverRows(rowSizes, [&](Count size) { return kPerRow + pass.cyclesFor(size); });
  return {.cycles = kScalarBroadcastSetup + rows, .flops = flopsOf(op, type, sum(rowSizes))};
}

/// A conversion between half and float does its arithmetic in float.
template <auto Formula>
Estimate computedInFloat(const Vertex& v, const IpuTarget& ipu, BinaryOp op) {
  return Formula(v, ipu, op, Type::Float);
}

Estimate dualComparison(const Vertex& v, const IpuTarget& ipu, BinaryOp /*op*/, Type /*inType*/,
                        Type outType) {
  const bool toFloat = outType == Type::Float;
  // The kernel stores half a vector at a time.
  const Pass pass{.cycles = toFloat ? 8 : 23, .elements = max(ipu.vectorWidth(outType) / 2, 1)};
  const SharedWork work{.setup = kScalarBroadcastSetup + (toFloat ? 15 : 36),
                        .loop = pass.cyclesForShare(v.number("data"), ipu.workerContexts)};
  return {.cycles = work.cycles(v, ipu)};
}

Combinations varianceConversions() {
  return only(BinaryOp::InvStdDevToVariance, Type::Half, Type::Float) +
         only(BinaryOp::VarianceToInvStdDev, Type::Float, Type::Half);
}

Combinations dualComparisons() {
  using enum BinaryOp;
  return oneOf(Equal, NotEqual, GreaterThan, GreaterThanEqual, LessThan, LessThanEqual) *
         oneOf(Type::UnsignedInt) * oneOf(Type::Half, Type::Float);
}

FieldSpec scalarOperand() { return scalarEdge("B", "The scalar operand"); }

template <bool InPlace> void addSameTypeBroadcasts(Registry& registry) {
  const auto kernels = [] { return kBroadcastLoops.combinations(InPlace); };
  addOverVector(registry, InPlace,
                {
                    .name = "popops::BroadcastScalar1D",
                    .summary = "Combines each element of a vector with a scalar",
                    .combinations = kernels,
                    .fields = FieldSpecs{vectorOperand("data"), scalarOperand()},
                    .estimator = Estimator::of<scalarBroadcast1D<InPlace>>(),
                });
  addOverRows(registry, InPlace,
              {
                  .name = "popops::BroadcastScalar2DData",
                  .summary = "Combines each element of several rows with one scalar",
                  .combinations = kernels,
                  .fields = FieldSpecs{rowsOperand("data"), scalarOperand()},
                  .estimator = Estimator::of<scalarBroadcast2D<InPlace, Scalars::One>>(),
              });
  addOverRows(
      registry, InPlace,
      {
          .name = "popops::BroadcastScalar2D",
          .summary = "Combines each of several rows with a scalar of its own",
          .combinations = kernels,
          .fields = FieldSpecs{rowsOperand("data"),
                               field::number("B", "Scalars, one for each row").sameAs("data")},
          .estimator = Estimator::of<scalarBroadcast2D<InPlace, Scalars::PerRow>>(),
      });
}

void addMixedTypeBroadcasts(Registry& registry) {
  constexpr bool kInPlace = false;
  constexpr const char* kCastSlip = "The cast between half and float is not charged.";
  const std::vector<std::string> parameters{"op", "inType", "outType"};
  addOverVector(
      registry, kInPlace,
      {
          .name = "popops::BroadcastScalar2Types1D",
          .summary =
              "Converts a vector between float variances and half inverse standard deviations",
          .parameters = parameters,
          .combinations = varianceConversions,
          .fields = FieldSpecs{vectorOperand("data"), scalarOperand()},
          .slips = {kCastSlip},
          .estimator = Estimator::of<computedInFloat<scalarBroadcast1D<kInPlace>>>(),
      });
  addOverRows(
      registry, kInPlace,
      {
          .name = "popops::BroadcastScalar2Types2DData",
          .summary = "Converts rows between float variances and half inverse standard deviations",
          .parameters = parameters,
          .combinations = varianceConversions,
          .fields = FieldSpecs{rowsOperand("data"), scalarOperand()},
          .slips = {kCastSlip},
          .estimator = Estimator::of<computedInFloat<scalarBroadcast2D<kInPlace, Scalars::One>>>(),
      });
  addOverVector(
      registry, kInPlace,
      {
          .name = "popops::BroadcastScalar1DRelationalOpDualOutput",
          .summary = "Compares a vector with a scalar and writes a mask and its complement",
          .parameters = parameters,
          .combinations = dualComparisons,
          .fields = FieldSpecs{vectorOperand("data"), scalarOperand(),
                               field::number("outInv", "One minus each result").sameAs("data")},
          .slips =
              {"The input is an integer, so no flops are counted for the floating-point masks."},
          .estimator = Estimator::of<dualComparison>(),
      });
}

} // namespace

void addScalarBroadcasts(Registry& registry) {
  addSameTypeBroadcasts<false>(registry);
  addSameTypeBroadcasts<true>(registry);
  addMixedTypeBroadcasts(registry);
}

} // namespace vcost::popops
