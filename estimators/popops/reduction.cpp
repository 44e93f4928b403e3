#include "popops/reduction.hpp"

#include "common/agreement.hpp"
#include "common/short_formula.hpp"
#include "popops/families.hpp"
#include "popops/reduction_kernels.hpp"
#include "popops/scalar_edge.hpp"

namespace vcost::popops {
namespace {

enum class Specialisation : std::uint8_t {
  Default,
  ScalarOutputRegions,
  ScalarOutputSingleInput,
  Strided,
  StridedOuter,
};

constexpr std::string_view spelling(Specialisation specialisation) {
  constexpr std::array<std::string_view, 5> kNames{
      "popops::ReductionSpecialisation::DEFAULT",
      "popops::ReductionSpecialisation::SCALAR_OUTPUT_REGIONS",
      "popops::ReductionSpecialisation::SCALAR_OUTPUT_SINGLE_INPUT",
      "popops::ReductionSpecialisation::STRIDED_REDUCE",
      "popops::ReductionSpecialisation::STRIDED_REDUCE_OUTER"};
  return kNames.at(static_cast<std::size_t>(specialisation));
}

StridedPartials readStridedPartials(const Vertex& v, Type partialsType) {
  const List stored = v.list("countsAndStrides");
  v.require(stored.size() == 3 || stored.size() == 5, "countsAndStrides",
            "needs 3 numbers (output grains minus one, rows minus one, row stride) or 5 (those, "
            "then groups of rows minus one and the outer stride)");
  const Count grain = partialsType == Type::Half ? 4 : 2;
  const StridedPartials partials{.columns = (stored[0] + 1) * grain,
                                 .rowsPerGroup = stored[1] + 1,
                                 .groups = stored.size() == 5 ? stored[3] + 1 : 1};
  ipu::requireSize(
      v, "out", partials.columns,
      "each output grain of 'countsAndStrides' is 4 elements for half partials, otherwise 2");
  return partials;
}

Estimate specialisedReduce(const Vertex& v, const IpuTarget& ipu, ReduceOp op, Type partialsType,
                           Type outType, bool isUpdate, Specialisation specialisation) {
  const Reduction reduction{op, partialsType, outType, isUpdate};
  switch (specialisation) {
  case Specialisation::ScalarOutputSingleInput:
    return reduceToScalar(ipu, reduction, v.number("numPartials"));
  case Specialisation::Strided:
  case Specialisation::StridedOuter:
    return reduceColumns(ipu, reduction, readStridedPartials(v, partialsType),
                         specialisation == Specialisation::StridedOuter);
  default:
    return reduceRegions(v, ipu, reduction);
  }
}

Count continuousOutputsM1(const Vertex& v) {
  return v.has("numOutputs") ? v.number("numOutputs") - 1 : v.number("numOutputsM1");
}

Fields storedContinuousReduce(const Vertex& v, const Target& /*target*/) {
  const Count outputsM1 = continuousOutputsM1(v);
  return {{"numOutputsM1", outputsM1},
          {"out", outputsM1 + 1},
          {"partials", (outputsM1 + 1) * v.number("numPartials")}};
}

Estimate reduceContinuously(const Vertex& v, const IpuTarget& ipu, ReduceOp op, Type partialsType,
                            Type outType, bool isUpdate) {
  const Count outputsM1 = continuousOutputsM1(v);
  const Count partials = v.number("numPartials");
  if (v.has("out")) {
    ipu::requireSize(v, "out", outputsM1 + 1, "one element for each result");
  }
  if (v.has("partials")) {
    ipu::requireSize(v, "partials", (outputsM1 + 1) * partials, "'numPartials' for each result");
  }
  return continuousReduce(ipu, {op, partialsType, outType, isUpdate}, outputsM1, partials);
}

Combinations reductions(bool isScaled) {
  using enum ReduceOp;
  const Combinations floating = oneOf(Type::Half, Type::Float);
  Combinations operations =
      oneOf(Add, SquareAdd, LogAdd, Mul) * floating * floating +
      oneOf(Max, Min) * (only(Type::Half, Type::Half) + only(Type::Float, Type::Float)) +
      oneOf(Add, SquareAdd, Mul, Max, Min) * only(Type::Int, Type::Int) +
      oneOf(And, Or) * only(Type::Bool, Type::Bool);
  if (!isScaled) {
    operations += oneOf(Max, Min) * only(Type::UnsignedInt, Type::UnsignedInt);
  }
  return operations * oneOf(false, true);
}

Combinations specialisedReductions(bool isScaled) {
  using enum Specialisation;
  Combinations specialisations = oneOf(Default, ScalarOutputRegions, Strided, StridedOuter);
  if (!isScaled) {
    specialisations += only(ScalarOutputSingleInput);
  }
  return reductions(isScaled) * specialisations;
}

/// A result needs an operand, which in an update may be its old value.
std::uint64_t fewestPartials(const Arguments& arguments) { return arguments[3].as<bool>() ? 0 : 1; }

FieldSpecs specialisedReduceFields(const Arguments& arguments) {
  const std::uint64_t fewest = fewestPartials(arguments);
  const auto specialisation = arguments[4].as<Specialisation>();
  switch (specialisation) {
  case Specialisation::ScalarOutputSingleInput:
    return {field::number("numPartials", "Elements to reduce").atLeast(fewest),
            field::number("partials", "The elements").sameAs("numPartials"),
            scalarEdge("out", "The result")};
  case Specialisation::Strided:
  case Specialisation::StridedOuter:
    return {field::list("countsAndStrides",
                        "Output grains minus one, rows minus one and the row stride; with an outer "
                        "stride, also groups of rows minus one and that stride. Strides are in "
                        "grains: 4 half partials, or 2 of another type")
                .forExample(specialisation == Specialisation::Strided ? Value{3, 9, 4}
                                                                      : Value{3, 9, 4, 1, 8}),
            field::number("partials", "Elements that the rows span").optional(),
            field::number("out", "Results, one for each column").optional()};
  default:
    return {field::list("out", "Elements in each region of the output")
                .atLeast(1)
                .forExample({specialisation == Specialisation::Default ? 16U : 1U, 1U}),
            field::list("numPartials", "For each region of 'out', how many of 'partials' it takes")
                .atLeast(fewest)
                .forExample({2, 1}),
            field::list("partials", "Elements in each input region, a multiple of its output's")
                .atLeast(fewest)
                .forExample({64, 32, 7})};
  }
}

FieldSpecs continuousReduceFields(const Arguments& arguments) {
  return {
      field::number("numOutputsM1", "Results, minus one").forExample(15),
      field::number("numOutputs", "Results").atLeast(1).insteadOf("numOutputsM1").forExample(16),
      field::number("numPartials", "Elements that each result reduces")
          .atLeast(fewestPartials(arguments)),
      field::number("partials", "Elements in all").optional(),
      field::number("out", "Elements in the output").optional()};
}

/// Scaling is free: the unscaled vertices run the same code with a factor of one.
void addReductionPair(Registry& registry, bool isScaled) {
  const std::string prefix = isScaled ? "popops::Scaled" : "popops::";
  const std::string manner =
      isScaled ? " and scales the results, on one worker" : ", on one worker";
  FieldSpecs scale;
  if (isScaled) {
    scale.push_back(scalarEdge("k", "The factor"));
  }
  registry.add({
      .name = prefix + "Reduce",
      .summary = "Reduces regions or strided rows of partials" + manner,
      .parameters = {"op", "partialsType", "outType", "isUpdate", "specialisation"},
      .combinations = [isScaled] { return specialisedReductions(isScaled); },
      .fields = scale,
      .fieldsFor = specialisedReduceFields,
      .runsOn = RunsOn::Worker,
      .fidelity = Fidelity::Detailed,
      .slips = {"A stride never narrows the loads, however it is aligned.",
                "The flops of a strided reduction grow with the square of its outputs.",
                "A strided reduction stores for free if it is of integers or booleans, or is a "
                "product or sum of squares of half partials.",
                "Except in a log-add, a region of partials counts as one row in the flops."},
      .estimator = Estimator::of<specialisedReduce>(),
  });
  registry.add({
      .name = prefix + "ContinuousReduce",
      .summary = "Reduces each of several consecutive runs to a scalar" + manner,
      .parameters = {"op", "partialsType", "outType", "isUpdate"},
      .combinations = [isScaled] { return reductions(isScaled); },
      .fields = scale,
      .fieldsFor = continuousReduceFields,
      .runsOn = RunsOn::Worker,
      .fidelity = Fidelity::Detailed,
      .slips = {"One output goes uncounted, so a vertex with only one costs just its setup."},
      .estimator = ShortFormula<reduceContinuously>(),
      .storedFields = storedContinuousReduce,
  });
}

} // namespace

void addReductions(Registry& registry) {
  addReductionPair(registry, false);
  addReductionPair(registry, true);
}

} // namespace vcost::popops
