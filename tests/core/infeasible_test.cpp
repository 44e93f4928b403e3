#include "common/short_formula.hpp"
#include "support/testing.hpp"

namespace vcost::testing {
namespace {

using Lengths = std::vector<std::uint64_t>;

/// `n` cycles, of which the machine runs at most 100. Above 200 it says so by throwing.
Estimate boundedKernel(const Vertex& v, const IpuTarget& /*ipu*/) {
  const Count n = v.number("n");
  v.require(n != 13, "n", "is unlucky");
  if (n > 200) {
    throw Error(ErrorCode::DoesNotFit, "far too long");
  }
  if (n > 100) {
    return v.infeasible("n", [&] { return std::to_string(n.value()) + " elements are too many"; });
  }
  return {.cycles = n, .runsOn = RunsOn::Worker, .fidelity = Fidelity::Measured};
}

Registry withBoundedKernel(bool hasOwnLoop) {
  Registry registry;
  registry.add({.name = "acme::Bounded",
                .fields = FieldSpecs{field::number("n", "Elements")},
                .fidelity = Fidelity::Placeholder,
                .estimator = hasOwnLoop ? Estimator(ShortFormula<boundedKernel>())
                                        : Estimator::of<boundedKernel>()});
  return registry;
}

TEST_CASE("A column marks infeasible candidates, which say nothing of the others", "[core]") {
  const BoundEstimator bound =
      withBoundedKernel(GENERATE(false, true)).bind("Bounded", ipu2(), {"n"});
  const Lengths n{101, 102, 7, 300, 150, 100, 400};
  Lengths cycles(n.size());
  CHECK(bound.column({n}, cycles) == ColumnResult{RunsOn::Worker, Fidelity::Measured, {}, 5});
  CHECK(cycles == Lengths{kInfeasible, kInfeasible, 7, kInfeasible, kInfeasible, 100, kInfeasible});

  const Lengths many(3000, 150);
  cycles.resize(many.size());
  ColumnResult all;
  CHECK(allocationsDuring([&] { all = bound.column({many}, cycles); }) == 0);
  CHECK(all.infeasible == many.size());

  const Lengths bad{150, 13, 1};
  cycles.resize(bad.size());
  CHECK(mentions(errorOf([&] { bound.column({bad}, cycles); }), "element 1: "));
}

TEST_CASE("Any other call of an infeasible candidate throws its reason", "[core]") {
  const Registry registry = withBoundedKernel(true);
  const Error error = errorOf([&] { registry.bind("Bounded", ipu2(), {"n"})(101); });
  CHECK(error.code() == ErrorCode::DoesNotFit);
  CHECK(error.field() == "n");
  CHECK(mentions(error, "acme::Bounded: 101 elements are too many"));
}

TEST_CASE("No estimator can turn a mark into a figure", "[core]") {
  Registry registry = withBoundedKernel(false);
  registry.addOverride({.name = "acme::Bounded", .estimator = [](const Vertex& v, const Target& t) {
                          return v.number("n") == 50 ? v.infeasible("n", "no").cycles + 1
                                                     : Count(v.replaced(t).cycles) / 2;
                        }});
  const Lengths n{150, 50, 80};
  Lengths cycles(n.size());
  registry.bind("Bounded", ipu2(), {"n"}).column({n}, cycles);
  CHECK(cycles == Lengths{kInfeasible, kInfeasible, 40});
}

} // namespace
} // namespace vcost::testing
