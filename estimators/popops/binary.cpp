#include "popops/binary.hpp"

#include "common/short_formula.hpp"
#include "popops/elementwise.hpp"
#include "popops/families.hpp"

namespace vcost::popops {
namespace {

using namespace ipu;

template <bool InPlace>
constexpr FieldKey kFirstOperand = InPlace ? FieldKey("in1Out") : FieldKey("in1");

template <bool InPlace>
Estimate binary1D(const Vertex& v, const IpuTarget& ipu, BinaryOp op, Type type) {
  const Count elements = v.number(kFirstOperand<InPlace>);
  const SharedWork work = binaryWork(ipu, op, type, InPlace, elements);
  return {.cycles = work.cycles(v, ipu), .flops = flopsOf(op, type, elements)};
}

template <bool InPlace>
Estimate binary2D(const Vertex& v, const IpuTarget& ipu, BinaryOp op, Type type) {
  constexpr Count kSetup = InPlace ? 20 : 5;
  const List rowSizes = v.list(kFirstOperand<InPlace>);
  const Pass pass = binaryPass(ipu, op, type, InPlace);
  const Count rows = sumOverRows(rowSizes, [&](Count size) { return pass.cyclesFor(size); });
  return {.cycles = kSetup + rows, .flops = flopsOf(op, type, sum(rowSizes))};
}

template <bool InPlace> void addBinaryFamilies(Registry& registry) {
  constexpr std::string_view kFirst = kFirstOperand<InPlace>.name();
  const auto kernels = [] { return kBinaryLoops.combinations(InPlace); };
  addOverVector(registry, InPlace,
                {
                    .name = "popops::BinaryOp1D",
                    .summary = "Combines two vectors element by element",
                    .combinations = kernels,
                    .fields = FieldSpecs{vectorOperand(kFirst),
                                         field::number("in2", "Second operands").sameAs(kFirst)},
                    .estimator = ShortFormula<binary1D<InPlace>>(),
                });
  addOverRows(registry, InPlace,
              {
                  .name = "popops::BinaryOp2D",
                  .summary = "Combines two sets of rows element by element",
                  .combinations = kernels,
                  .fields = FieldSpecs{rowsOperand(kFirst),
                                       field::extent("in2", "Second operands").sameAs(kFirst)},
                  .estimator = Estimator::of<binary2D<InPlace>>(),
              });
}

} // namespace

void addBinaryOps(Registry& registry) {
  addBinaryFamilies<false>(registry);
  addBinaryFamilies<true>(registry);
}

} // namespace vcost::popops
