#include "common/short_formula.hpp"
#include "popops/elementwise.hpp"
#include "popops/families.hpp"
#include "popops/unary_loops.hpp"

namespace vcost::popops {
namespace {

using namespace ipu;

template <bool InPlace>
constexpr FieldKey kUnaryOperand = InPlace ? FieldKey("inOut") : FieldKey("in");

Count unaryLoopCycles(OpLoop loop, const IpuTarget& ipu, Type type, Count size) {
  constexpr Count kVectorAccess = 4;
  const Pass pass = passOf(loop, ipu, type, kVectorAccess);
  return loop.isVectorised() ? pass.paddedCyclesFor(size) : pass.cyclesFor(size);
}

template <bool InPlace>
Estimate unary1D(const Vertex& v, const IpuTarget& ipu, UnaryOp op, Type type) {
  const Count elements = v.number(kUnaryOperand<InPlace>);
  const Count share = ceilDiv(elements, ipu.workerContexts);
  const Count outOfPlaceSetup = op == UnaryOp::Exponent ? 33 : 17;
  const SharedWork work{.supervisor = kOpSupervisorCycles + 9,
                        .setup = InPlace ? 55 : outOfPlaceSetup,
                        .loop =
                            unaryLoopCycles(kUnaryLoops.find(op, type, InPlace), ipu, type, share)};
  return {.cycles = work.cycles(v, ipu), .flops = flopsOf(op, type, elements)};
}

template <bool InPlace>
Estimate unary2D(const Vertex& v, const IpuTarget& ipu, UnaryOp op, Type type) {
  constexpr Count kSetup = 20;
  const List rowSizes = v.list(kUnaryOperand<InPlace>);
  const OpLoop loop = kUnaryLoops.find(op, type, InPlace);
  const Count rows =
      sumOverRows(rowSizes, [&](Count size) { return unaryLoopCycles(loop, ipu, type, size); });
  return {.cycles = kSetup + rows, .flops = flopsOf(op, type, sum(rowSizes))};
}

/// The in-place activation functions have kernels of their own, which store the length.
FieldSpecs storedLengthOfActivation(const Arguments& arguments) {
  using enum UnaryOp;
  const auto op = arguments.front().as<UnaryOp>();
  if (op != GeluErf && op != Relu && op != Sigmoid && op != Tanh) {
    return {};
  }
  return {field::number("n", "The stored element count").sameAs("inOut")};
}

template <bool InPlace> void addUnaryFamilies(Registry& registry) {
  constexpr std::string_view kOperand = kUnaryOperand<InPlace>.name();
  constexpr const char* kRoundingSlip =
      "A vectorised loop is not rounded to whole vectors, so it costs up to one pass too much.";
  const auto kernels = [] { return kUnaryLoops.combinations(InPlace); };
  addOverVector(registry, InPlace,
                {
                    .name = "popops::UnaryOp1D",
                    .summary = "Applies an operation to each element of a vector",
                    .combinations = kernels,
                    .fields = FieldSpecs{vectorOperand(kOperand)},
                    .fieldsFor = InPlace ? storedLengthOfActivation : nullptr,
                    .slips = {kRoundingSlip},
                    .estimator = ShortFormula<unary1D<InPlace>>(),
                });
  addOverRows(registry, InPlace,
              {
                  .name = "popops::UnaryOp2D",
                  .summary = "Applies an operation to each element of several rows",
                  .combinations = kernels,
                  .fields = FieldSpecs{rowsOperand(kOperand)},
                  .slips = {kRoundingSlip},
                  .estimator = Estimator::of<unary2D<InPlace>>(),
              });
}

} // namespace

void addUnaryOps(Registry& registry) {
  addUnaryFamilies<false>(registry);
  addUnaryFamilies<true>(registry);
}

} // namespace vcost::popops
