// Vertices that make, invert or solve with a triangular matrix.

#include "common/agreement.hpp"
#include "common/loops.hpp"
#include "common/series.hpp"
#include "poplin/families.hpp"

namespace vcost::poplin {
namespace {

using namespace ipu;

/// Cycles as a polynomial in the order of the matrix. Each term is rounded down by itself.
struct OrderFit {
  struct Coefficient {
    Count numerator = 0;
    Count denominator = 1;
  };

  Coefficient cubic{};
  Coefficient square{};
  Coefficient linear{};
  Count plus = 0;
  Count minus = 0;

  [[nodiscard]] Count cycles(const Vertex& v, const FieldKey& order) const {
    const Count n = v.number(order);
    const Count total = cubic.numerator * n * n * n / cubic.denominator +
                        square.numerator * n * n / square.denominator +
                        linear.numerator * n / linear.denominator + plus;
    v.require(total >= minus, order.name(), "must be at least 1");
    return total - minus;
  }
};

constexpr OrderFit kCholeskyHalf{
    .cubic = {1, 2}, .square = {795, 4}, .linear = {191, 2}, .plus = 426};
constexpr OrderFit kCholeskyFloat{.cubic = {1}, .square = {102}, .linear = {101}, .plus = 102};
constexpr OrderFit kInverseHalf{.cubic = {7}, .square = {123}, .linear = {269}, .minus = 24};
constexpr OrderFit kInverseFloat{.cubic = {6}, .square = {51}, .linear = {213}, .plus = 12};
constexpr OrderFit kSolveLowerHalf{.square = {3, 4}, .linear = {318}, .minus = 150};
constexpr OrderFit kSolveLowerFloat{.square = {3, 2}, .linear = {180}, .minus = 126};
constexpr OrderFit kSolveUpperHalf{.square = {135, 16}, .linear = {1089, 4}, .plus = 12};
constexpr OrderFit kSolveUpperFloat{.square = {27, 4}, .linear = {327, 2}, .plus = 54};

/// The order of a square matrix, checked against the edge that holds it.
Count matrixOrder(const Vertex& v, const FieldKey& order, const FieldKey& matrix) {
  const Count n = v.number(order);
  requireSize(v, matrix, n * n, "the square of the matrix's order");
  return n;
}

/// Each element of a triangular result takes a dot product with those before it.
Count dotProductFlops(Count order) { return 2 * tetrahedralNumber(minusOrZero(order, 1)); }

Estimate cholesky(const Vertex& v, const IpuTarget& /*ipu*/, Type type) {
  const Count order = matrixOrder(v, "dim", "in");
  const Count squareRoots = order;
  return {.cycles = (type == Type::Half ? kCholeskyHalf : kCholeskyFloat).cycles(v, "dim"),
          .flops = dotProductFlops(order) + 2 * triangularNumber(order) + squareRoots};
}

Estimate triangularInverse(const Vertex& v, const IpuTarget& /*ipu*/, Type type) {
  const Count order = matrixOrder(v, "dim", "in");
  return {.cycles = (type == Type::Half ? kInverseHalf : kInverseFloat).cycles(v, "dim"),
          .flops = dotProductFlops(order) + triangularNumber(order)};
}

Estimate triangularSolve(const Vertex& v, const IpuTarget& /*ipu*/, Type type, bool lower) {
  const Count order = matrixOrder(v, "an", "a");
  const OrderFit& halfFit = lower ? kSolveLowerHalf : kSolveUpperHalf;
  const OrderFit& floatFit = lower ? kSolveLowerFloat : kSolveUpperFloat;
  return {.cycles = (type == Type::Half ? halfFit : floatFit).cycles(v, "an"),
          .flops = triangularNumber(order)};
}

/// In each step the workers solve for a few unknowns, then take them out of the remaining rows.
constexpr std::uint64_t kUnknownsPerStep = 4;

struct SolveStepCost {
  Count setup;
  Count perPass;
  Count rowsPerPass;
};

constexpr SolveStepCost solveStepCost(Type type, bool lower) {
  if (type == Type::Half) {
    return {.setup = lower ? 112 : 145, .perPass = 17, .rowsPerPass = 2};
  }
  return {.setup = lower ? 74 : 99, .perPass = lower ? 11 : 10, .rowsPerPass = 1};
}

Estimate triangularSolveOnAllWorkers(const Vertex& v, const IpuTarget& ipu, Type type, bool lower) {
  const Count order = matrixOrder(v, "an", "a");
  const Count steps = order / kUnknownsPerStep;
  const Count supervisor = lower ? 21 + 9 * steps : 42 + 6 * steps;
  const SolveStepCost step = solveStepCost(type, lower);
  // On average half of the rows remain. Parity with PopLibs needs single precision here.
  const float meanPasses = static_cast<float>((order - kUnknownsPerStep).value()) /
                           static_cast<float>((2 * ipu.workerContexts * step.rowsPerPass).value());
  const double meanStep = step.setup.real() + step.perPass.real() * static_cast<double>(meanPasses);
  return {.cycles = supervisor + Count::floor(meanStep * steps.real() * ipu.workerContexts.real()),
          .flops = triangularNumber(order)};
}

Combinations eitherTriangle() { return oneOf(Type::Half, Type::Float) * oneOf(false, true); }

FieldSpec orderField(std::string_view name) {
  return field::number(name, "The order of the matrix: its rows, and its columns");
}

FieldSpec matrixField(std::string_view edge) {
  return field::number(edge, "Elements of the square matrix").optional();
}

FieldSpecs solveFields(std::uint64_t leastOrder) {
  return {orderField("an").atLeast(leastOrder), matrixField("a"),
          field::number("b", "Elements of the right-hand side").sameAs("an"),
          field::number("x", "Unknowns").sameAs("an")};
}

} // namespace

void addTriangular(Registry& registry) {
  registry.add({
      .name = "poplin::Cholesky",
      .summary = "Replaces a symmetric matrix by its Cholesky factor, on one worker",
      .parameters = {"type", "lower"},
      .combinations = eitherTriangle,
      .fields = FieldSpecs{orderField("dim"), matrixField("in")},
      .runsOn = RunsOn::Tile,
      .fidelity = Fidelity::Rough,
      .slips = {"One fit serves both the lower and the upper factor."},
      .estimator = Estimator::of<cholesky>(),
      .occupies = Occupies::OneWorker,
  });
  registry.add({
      .name = "poplin::TriangularInverseWithTranspose",
      .summary = "Some columns of a triangular matrix's inverse, transposed, on all workers",
      .parameters = {"type"},
      .combinations = [] { return oneOf(Type::Half, Type::Float); },
      .fields = FieldSpecs{orderField("dim"), matrixField("in"),
                           field::number("out", "Results").optional(),
                           field::number("colBegin", "The first column to compute").optional(),
                           field::number("colCnt", "Columns to compute").optional()},
      .runsOn = RunsOn::Tile,
      .fidelity = Fidelity::Rough,
      .slips = {"The whole inverse is charged, however few columns the vertex computes."},
      .estimator = Estimator::of<triangularInverse>(),
  });
  registry.add({
      .name = "poplin::TriangularSolve",
      .summary = "Solves a triangular system for one right-hand side, on one worker",
      .parameters = {"type", "lower"},
      .combinations = eitherTriangle,
      .fields = solveFields(1),
      .runsOn = RunsOn::Tile,
      .fidelity = Fidelity::Rough,
      .estimator = Estimator::of<triangularSolve>(),
      .occupies = Occupies::OneWorker,
  });
  registry.add({
      .name = "poplin::TriangularSolveMultiWorker",
      .summary = "Solves a triangular system four unknowns at a time, on all workers",
      .parameters = {"type", "lower"},
      .combinations = eitherTriangle,
      .fields = solveFields(kUnknownsPerStep),
      .runsOn = RunsOn::Tile,
      .fidelity = Fidelity::Detailed,
      .slips = {"Workers are charged a mean, fractional number of passes instead of whole ones.",
                "Unknowns beyond a multiple of 4 get no step of their own."},
      .estimator = Estimator::of<triangularSolveOnAllWorkers>(),
  });
}

} // namespace vcost::poplin
