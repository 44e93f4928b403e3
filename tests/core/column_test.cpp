#include "commands/describe/example.hpp"
#include "common/short_formula.hpp"
#include "support/testing.hpp"

#include <numeric>

namespace vcost::testing {
namespace {

using ColumnValues = std::vector<std::uint64_t>;

/// Long enough for several batches.
ColumnValues countingFrom(std::uint64_t first) {
  ColumnValues values(1300);
  std::iota(values.begin(), values.end(), first);
  return values;
}

Estimate columnKernel(const Vertex& v, const IpuTarget& /*ipu*/) {
  const Count n = v.number("n");
  v.require(n != 9000, "n", "is unlucky");
  return {.cycles = 3 * n + v.number("m"),
          .runsOn = n == 5000 ? RunsOn::Tile : RunsOn::Worker,
          .fidelity = n == 800 ? Fidelity::Placeholder : Fidelity::Detailed,
          .doubtful = n == 700};
}

/// `3n + m` cycles. It doubts 700, has no model for 800, changes its unit at 5000, and refuses
/// 9000.
Registry withColumnKernel(bool hasOwnLoop) {
  Registry registry;
  registry.add({
      .name = "acme::Kernel",
      .fields = FieldSpecs{field::number("n", "Elements").between(1, 20000),
                           field::number("m", "Setup").byDefault(0),
                           field::number("copy", "Elements again").sameAs("n")},
      .runsOn = RunsOn::Worker,
      .fidelity = Fidelity::Detailed,
      .estimator =
          hasOwnLoop ? Estimator(ShortFormula<columnKernel>()) : Estimator::of<columnKernel>(),
  });
  return registry;
}

TEST_CASE("A column call fills in the cycles of each candidate, and allocates nothing", "[core]") {
  const BoundEstimator bound =
      withColumnKernel(GENERATE(false, true)).bind("Kernel", ipu2(), {"m", "n", "copy"});
  const ColumnValues m = countingFrom(7);
  const ColumnValues n = countingFrom(1000);
  ColumnValues cycles(n.size());
  ColumnResult all;
  CHECK(allocationsDuring([&] { all = bound.column({m, n, n}, cycles); }) == 0);
  CHECK(all == ColumnResult{RunsOn::Worker, Fidelity::Detailed});
  std::size_t right = 0;
  for (std::size_t i = 0; i != n.size(); ++i) {
    right += cycles[i] == 3 * n[i] + m[i] ? 1U : 0U;
  }
  CHECK(right == n.size());
}

TEST_CASE("A column call may have no candidates, or no fields", "[core]") {
  const Registry registry = withColumnKernel(GENERATE(false, true));
  CHECK(registry.bind("Kernel", ipu2(), {"n"}).column({ColumnValues()}, {}) ==
        ColumnResult{RunsOn::Worker, Fidelity::Detailed});
  ColumnValues cycles(600);
  registry.bind("Kernel", ipu2(), {}, {{"n", 4}}).column({}, cycles);
  CHECK(cycles == ColumnValues(600, 12));
}

TEST_CASE("A column call says which candidate is the most doubtful", "[core]") {
  const BoundEstimator bound =
      withColumnKernel(GENERATE(false, true)).bind("Kernel", ipu2(), {"n"});
  ColumnValues cycles(1300);
  CHECK(bound.column({countingFrom(1)}, cycles) ==
        ColumnResult{RunsOn::Worker, Fidelity::Placeholder, 799});
  cycles.resize(3);
  CHECK(bound.column({ColumnValues{699, 700, 701}}, cycles) ==
        ColumnResult{RunsOn::Worker, Fidelity::Detailed, 1});
}

TEST_CASE("A column call names the first candidate at fault", "[core]") {
  const Registry registry = withColumnKernel(GENERATE(false, true));
  const BoundEstimator bound = registry.bind("Kernel", ipu2(), {"n", "copy"});
  ColumnValues cycles(1300);
  // Out of bounds, refused by the estimator, and in another unit.
  const ColumnValues faults{0, 20001, 9000, 5000};
  const std::uint64_t first = GENERATE_COPY(from_range(faults));
  const std::uint64_t second = GENERATE_COPY(from_range(faults));
  const std::size_t at = GENERATE(1U, 1023U, 1024U, 1290U);
  ColumnValues n = countingFrom(1000);
  n[at] = first;
  n[at + 2] = second;
  const Error error = errorOf([&] { bound.column({n, n}, cycles); });
  CHECK(std::string(error.what()).starts_with("element " + std::to_string(at) + ": "));
  CHECK(error.field() == (first == 5000 ? "" : "n"));
  CHECK(cycles[at - 1] == 3 * n[at - 1]);
}

TEST_CASE("A column call checks its columns against each other", "[core]") {
  const Registry registry = withColumnKernel(GENERATE(false, true));
  const BoundEstimator bound = registry.bind("Kernel", ipu2(), {"n", "copy"});
  const ColumnValues n{5, 6, 7};
  ColumnValues cycles(3);
  CHECK(mentions(errorOf([&] { bound.column({n}, cycles); }), "bound to 2 fields"));
  CHECK(mentions(errorOf([&] { bound.column({n, ColumnValues{5, 6}}, cycles); }),
                 "column 1 has 2 values"));
  CHECK(mentions(errorOf([&] { bound.column({n, ColumnValues{5, 6, 8}}, cycles); }),
                 "element 2: acme::Kernel: field 'copy' is 8"));
  const BoundEstimator fixedCopy = registry.bind("Kernel", ipu2(), {"n"}, {{"copy", 5}});
  CHECK(mentions(errorOf([&] { fixedCopy.column({n}, cycles); }), "element 1: "));
  CHECK(errorOf([&] {
          static_cast<void>(registry.bind("Kernel", ipu2(), {"m"}, {{"n", 4}, {"copy", 5}}));
        }).field() == "copy");
}

TEST_CASE("A column call reaches an override, undeclared fields and layouts", "[core]") {
  Registry registry = builtins();
  registry.add({.name = "acme::Loose",
                .estimator = [](const Vertex& v, const Target&) { return 2 * v.number("x"); }});
  registry.addOverride(
      {.name = "popnn::NonLinearity1D",
       .combinations = [] { return only(Type::Half, "SWISH"); },
       .estimator = [](const Vertex& v,
                       const Target& target) { return v.replaced(target).cycles + 1; }});
  const ColumnValues sizes{8, 1024};
  ColumnValues cycles(2);
  CHECK(registry.bind("Loose", Target::named("h100"), {"x"}).column({sizes}, cycles).runsOn ==
        RunsOn::Device);
  CHECK(cycles == ColumnValues{16, 2048});

  constexpr std::string_view kSwish = "NonLinearity1D<half,SWISH>";
  const Layouts scaled{Layout::ScaledPtr64};
  registry.bind(kSwish, ipu2(), {"data"}, {{"data", Value(), scaled}}).column({sizes}, cycles);
  CHECK(cycles[1] == builtins().estimate(kSwish, {{"data", 1024, scaled}}, ipu2()).cycles + 1);
}

TEST_CASE("In every family, a column call gives what single calls do", "[core]") {
  std::size_t compared = 0;
  for (const std::string& family : builtins().families()) {
    INFO(family);
    const VertexType vertex = builtins().resolve(builtins().vertices(family).back());
    const std::string machine = commands::exampleTarget(builtins(), vertex);
    const Target target = machine.empty() ? ipu2() : builtins().target(machine);
    const Fields example = commands::exampleQueries(vertex).back();
    for (std::size_t i = 0; i != example.size(); ++i) {
      if (example[i].view().kind() != ValueView::Kind::Unsigned) {
        continue;
      }
      Fields fixed = example;
      fixed.erase(fixed.begin() + static_cast<std::ptrdiff_t>(i));
      const BoundEstimator bound = vertex.bind(target, {example[i].name()}, fixed);
      ColumnValues values;
      ColumnValues expected;
      for (const std::uint64_t factor : {1U, 2U, 5U}) {
        try {
          expected.push_back(bound(factor * example[i].view().size()).cycles);
          values.push_back(factor * example[i].view().size());
        } catch (const Error&) {
          continue; // The other fields rule this value out.
        }
      }
      ColumnValues cycles(values.size());
      bound.column({values}, cycles);
      CHECK(cycles == expected);
      compared += values.size();
    }
  }
  CHECK(compared > 500);
}

} // namespace
} // namespace vcost::testing
