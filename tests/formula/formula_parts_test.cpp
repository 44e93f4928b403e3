#include "formula/formula.hpp"
#include "support/testing.hpp"

namespace vcost::testing {
namespace {

using formula::Formula;

std::uint64_t cyclesOfFormula(const Formula& formula) {
  Registry registry;
  registry.add(
      {.name = "acme::Parts", .estimator = [&](const Vertex& vertex, const Target& target) {
         return Count::round(formula.evaluate(vertex, target, 1000).value_or(0));
       }});
  return registry.estimate("acme::Parts", {{"n", 50}, {"row sizes", {3, 4}}}, ipu2()).cycles;
}

TEST_CASE("A formula built from parts means what its text does", "[formula]") {
  const Formula n = Formula::field("n");
  const Formula rows = Formula::field("row sizes", formula::Reading::Sum);
  const Formula two = Formula::number(2);
  const Formula waves = Formula::ceil(n / (two * Formula::targetNumber("workerContexts")));
  const Formula built = Formula::builtin() - (n - rows) + (n + two) * Formula::max(rows, waves) +
                        Formula::number(-0.5) * Formula::floor(n / rows) * two;
  CHECK(built.text() == "builtin - (n - sum('row sizes')) + (n + 2)*max(sum('row sizes'), "
                        "ceil(n/(2*target.workerContexts))) + -0.5*floor(n/sum('row sizes'))*2");
  CHECK(built.usesBuiltin());
  CHECK(cyclesOfFormula(built) == 1000 - 43 + 52 * 7 - 7);
  CHECK(cyclesOfFormula(Formula(built.text())) == cyclesOfFormula(built));
}

TEST_CASE("Parts cannot nest deeper than a formula can be evaluated", "[formula]") {
  const Error error = errorOf([] {
    Formula nested = Formula::number(1);
    for (int level = 0; level != 100; ++level) {
      nested = Formula::number(1) + nested;
    }
  });
  CHECK(error.code() == ErrorCode::Limit);
}

} // namespace
} // namespace vcost::testing
