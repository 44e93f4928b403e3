#include "popnn/non_linearity.hpp"

#include "common/short_formula.hpp"
#include "popnn/families.hpp"

namespace vcost::popnn {
namespace {

using namespace ipu;
using enum NonLinearity;

constexpr FunctionCost gradientCost(NonLinearity function, Type type) {
  const bool isFloat = type == Type::Float;
  switch (function) {
  case Relu:
    return {3, 3, 1};
  case Sigmoid:
  case Tanh:
    return {3, 3, 2};
  case Gelu:
    return isFloat ? FunctionCost{10, 10, 15} : FunctionCost{5, 5, 15};
  case GeluErf:
    return isFloat ? FunctionCost{30, 30, 15} : FunctionCost{15, 15, 15};
  case Swish:
    break;
  }
  return isFloat ? FunctionCost{15, 10, 5} : FunctionCost{9, 7, 5};
}

constexpr Count gradientRunCycles(Run run, FunctionCost cost, Type type) {
  const PipelinedLoop loop{.first = 5, .next = cost.perVector};
  const Tail tail{.perWord = cost.alone + (type == Type::Float ? 1 : 2),
                  .halfWord = cost.alone + 4};
  return loop.cycles(run.vectors) + tail.cycles(run.leftover, type);
}

template <bool InPlace>
Estimate nonLinearity1D(const Vertex& v, const IpuTarget& ipu, Type type, NonLinearity function) {
  return forward1D(ipu, type, function, InPlace, v.number("data"), v.layout("data"));
}

template <bool InPlace>
Estimate nonLinearity2D(const Vertex& v, const IpuTarget& ipu, Type type, NonLinearity function) {
  return forward2D(ipu, type, function, InPlace, v.list("data"));
}

Estimate gradient1D(const Vertex& v, const IpuTarget& ipu, Type type, NonLinearity function) {
  const Count elements = v.number("inGrad");
  const FunctionCost cost = gradientCost(function, type);
  // One shift for each of the three edges.
  const Count unpacking = when(v.layout("inGrad") == Layout::ScaledPtr64, 3);
  const Count setup = (type == Type::Float ? 24 : 26) + unpacking;
  const Run busiest = splitOverWorkers(elements, ipu.vectorWidth(type), ipu.workerContexts);
  return {.cycles = onAllWorkers(ipu, kNonLinearitySupervisorCycles,
                                 setup + gradientRunCycles(busiest, cost, type)),
          .flops = elements * cost.flopsPerElement};
}

Estimate gradient2D(const Vertex& v, const IpuTarget& ipu, Type type, NonLinearity function) {
  constexpr Count kSetup = 17;
  const List rowSizes = v.list("inGrad");
  const FunctionCost cost = gradientCost(function, type);
  const Count perRow = type == Type::Float ? 12 : 14;
  const Count rows = sumOverRows(rowSizes, [&](Count size) {
    return perRow + gradientRunCycles(inVectors(size, ipu.vectorWidth(type)), cost, type);
  });
  return {.cycles = kSetup + rows, .flops = sum(rowSizes) * cost.flopsPerElement};
}

Combinations outOfPlaceFunctions() { return oneOf(Type::Half, Type::Float) * oneOf(Swish); }

Combinations inPlaceFunctions() { return oneOf(Type::Half, Type::Float) * oneOf(Gelu, Swish); }

Combinations gradientFunctions() {
  return oneOf(Type::Half, Type::Float) * oneOf(Sigmoid, Relu, Tanh, Gelu, GeluErf, Swish);
}

FieldSpec elements(std::string_view edge) {
  return field::number(edge, "Elements to process").pricedByLayout().forExample(1024);
}

FieldSpec rowSizes(std::string_view edge) {
  return field::list(edge, "Elements in each row").nonEmpty();
}

} // namespace

void addNonLinearities(Registry& registry) {
  registry.add({
      .name = "popnn::NonLinearity1D",
      .summary = "Applies an activation function to a vector, on all workers",
      .parameters = {"type", "function"},
      .combinations = outOfPlaceFunctions,
      .fields = FieldSpecs{elements("data"), field::number("out", "Results").sameAs("data"),
                           field::number("n", "The stored element count").sameAs("data")},
      .runsOn = RunsOn::Tile,
      .fidelity = Fidelity::Detailed,
      .slips = {"A branch that this vertex takes is charged to the in-place one instead."},
      .estimator = ShortFormula<nonLinearity1D<false>>(),
  });
  registry.add({
      .name = "popnn::NonLinearity1DInPlace",
      .summary = "Applies an activation function to a vector in place, on all workers",
      .parameters = {"type", "function"},
      .combinations = inPlaceFunctions,
      .fields = FieldSpecs{elements("data"),
                           field::number("n", "The stored element count").sameAs("data")},
      .runsOn = RunsOn::Tile,
      .fidelity = Fidelity::Detailed,
      .slips = {"Swish pays for a branch that only the out-of-place vertex takes."},
      .estimator = ShortFormula<nonLinearity1D<true>>(),
  });
  registry.add({
      .name = "popnn::NonLinearity2D",
      .summary = "Applies an activation function to several rows, on one worker",
      .parameters = {"type", "function"},
      .combinations = outOfPlaceFunctions,
      .fields = FieldSpecs{rowSizes("data"), field::extent("out", "Results").sameAs("data")},
      .runsOn = RunsOn::Worker,
      .fidelity = Fidelity::Detailed,
      .slips = {"Loading the output pointer is not charged."},
      .estimator = Estimator::of<nonLinearity2D<false>>(),
  });
  registry.add({
      .name = "popnn::NonLinearity2DInPlace",
      .summary = "Applies an activation function to several rows in place, on one worker",
      .parameters = {"type", "function"},
      .combinations = inPlaceFunctions,
      .fields = FieldSpecs{rowSizes("data")},
      .runsOn = RunsOn::Worker,
      .fidelity = Fidelity::Detailed,
      .slips = {"Swish pays 1 cycle instead of 9 for unpacking the list of rows."},
      .estimator = Estimator::of<nonLinearity2D<true>>(),
  });
  registry.add({
      .name = "popnn::NonLinearityGrad1D",
      .summary = "The gradient of an activation function over a vector, on all workers",
      .parameters = {"type", "function"},
      .combinations = gradientFunctions,
      .fields = FieldSpecs{elements("inGrad"),
                           field::number("outGrad", "Incoming gradients").sameAs("inGrad"),
                           field::number("out", "Forward activations").sameAs("inGrad"),
                           field::number("n", "The stored element count").sameAs("inGrad")},
      .runsOn = RunsOn::Tile,
      .fidelity = Fidelity::Detailed,
      .estimator = ShortFormula<gradient1D>(),
  });
  registry.add({
      .name = "popnn::NonLinearityGrad2D",
      .summary = "The gradient of an activation function over several rows, on one worker",
      .parameters = {"type", "function"},
      .combinations = gradientFunctions,
      .fields = FieldSpecs{rowSizes("inGrad"),
                           field::extent("outGrad", "Incoming gradients").sameAs("inGrad"),
                           field::extent("out", "Forward activations").sameAs("inGrad")},
      .runsOn = RunsOn::Worker,
      .fidelity = Fidelity::Detailed,
      .estimator = Estimator::of<gradient2D>(),
  });
}

} // namespace vcost::popnn
