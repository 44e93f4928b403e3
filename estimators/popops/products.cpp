#include "common/declaring.hpp"
#include "common/remainders.hpp"
#include "popops/elementwise.hpp"
#include "popops/families.hpp"
#include "popops/loop_table.hpp"
#include "popops/scalar_edge.hpp"

#include <utility>

namespace vcost::popops {
namespace {

using namespace ipu;

template <bool InPlace>
constexpr FieldKey kMultiplicand = InPlace ? FieldKey("in1Out") : FieldKey("in1");

constexpr PipelinedLoop kScalarMultiplyLoop{.first = 7, .next = 5};
constexpr BranchedTail kScalarMultiplyTail{.any = 7, .pair = 5, .odd = 6};

template <bool InPlace>
Estimate scalarMultiply1D(const Vertex& v, const IpuTarget& ipu, Type type) {
  const Count elements = v.number(kMultiplicand<InPlace>);
  const Run run = inVectors(elements, ipu.vectorWidth(type));
  const SharedWork work{.supervisor = 0,
                        .setup = 53,
                        .loop =
                            slowestWhenDealt(kScalarMultiplyLoop, run.vectors, ipu.workerContexts,
                                             kScalarMultiplyTail.cycles(run.leftover))};
  return {.cycles = work.cycles(v, ipu), .flops = elements};
}

template <bool InPlace>
Estimate scalarMultiply2D(const Vertex& v, const IpuTarget& ipu, Type type) {
  constexpr Count kSetup = InPlace ? 36 : 37;
  constexpr Count kPerRow = 19;
  const List rowSizes = v.list(kMultiplicand<InPlace>);
  const Count rows = sumOverRows(rowSizes, [&](Count size) {
    const Run run = inVectors(size, ipu.vectorWidth(type));
    return kPerRow + kScalarMultiplyLoop.cycles(run.vectors) +
           kScalarMultiplyTail.cycles(run.leftover);
  });
  return {.cycles = kSetup + rows, .flops = sum(rowSizes)};
}

Estimate hadamardProduct(const Vertex& v, const IpuTarget& ipu, Type type) {
  constexpr Count kSetup = 5;
  constexpr Count kPerRow = 6;
  const List rowSizes = v.list("A");
  const Pass pass{.cycles = 2, .elements = ipu.dataPathWidth / (8 * sizeOf(type))};
  const Count rows =
      sumOverRows(rowSizes, [&](Count size) { return kPerRow + pass.cyclesFor(size); });
  return {.cycles = kSetup + rows, .flops = sum(rowSizes)};
}

template <bool InPlace> void addScalarMultiplies(Registry& registry) {
  constexpr std::string_view kOperand = kMultiplicand<InPlace>.name();
  const auto add = [&](FieldSpec results, Family family) {
    if (InPlace) {
      family.name += "Inplace";
      family.summary += ", in place";
    } else {
      declaredFields(family).push_back(std::move(results).sameAs(kOperand));
    }
    family.parameters = {"type", "scalarType"};
    family.combinations = [] { return only(Type::Half, Type::Float); };
    family.fidelity = Fidelity::Detailed;
    registry.add(std::move(family));
  };
  add(field::number("out", "Results"),
      {
          .name = "popops::ScalarMultiply1D",
          .summary = "Multiplies a half vector by a float scalar, on all workers",
          .fields = FieldSpecs{vectorOperand(kOperand), scalarEdge("in2", "The scalar"),
                               scaleTolerance()},
          .runsOn = RunsOn::Tile,
          .slips = {"Starting the workers is not charged."},
          .estimator = Estimator::of<scalarMultiply1D<InPlace>>(),
      });
  add(field::extent("out", "Results"),
      {
          .name = "popops::ScalarMultiply2D",
          .summary = "Multiplies several half rows by a float scalar, on one worker",
          .fields =
              FieldSpecs{rowsOperand(kOperand), scalarEdge("in2", "The scalar"), scaleTolerance()},
          .runsOn = RunsOn::Worker,
          .estimator = Estimator::of<scalarMultiply2D<InPlace>>(),
      });
}

} // namespace

void addProducts(Registry& registry) {
  addScalarMultiplies<false>(registry);
  addScalarMultiplies<true>(registry);
  registry.add({
      .name = "popops::HadamardProd",
      .summary = "Multiplies two sets of rows element by element, on one worker, in place",
      .parameters = {"type"},
      .combinations = [] { return oneOf(Type::Half, Type::Float); },
      .fields = FieldSpecs{rowsOperand("A"), field::extent("B", "Second operands").sameAs("A")},
      .runsOn = RunsOn::Worker,
      .fidelity = Fidelity::Rough,
      .estimator = Estimator::of<hadamardProduct>(),
  });
}

} // namespace vcost::popops
