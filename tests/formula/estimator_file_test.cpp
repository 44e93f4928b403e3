#include "support/testing.hpp"
#include "vcost/fit.hpp"

namespace vcost::testing {
namespace {

constexpr std::string_view kFittedSwish = "NonLinearity1D<half,SWISH>"; // 1467 cycles for 1024.

std::string fileOfEntries(const TemporaryFolder& folder, const std::string& entries) {
  return folder.file("mine.json", R"({"estimators":[)" + entries + "]}");
}

Registry withEntries(const std::string& entries) {
  Registry registry = builtins();
  fit::loadEstimators(registry, fileOfEntries(TemporaryFolder(), entries));
  return registry;
}

std::string entryWithCycles(const std::string& formula) {
  return R"({"vertex":"acme::K","cycles":")" + formula + "\"}";
}

} // namespace

TEST_CASE("a formula computes what it says", "[formula]") {
  struct Case {
    std::string formula;
    Fields fields;
    std::uint64_t cycles;
  };
  const Target target = ipu2().with({{"extra.launch", 30}});
  for (const auto& [formula, fields, cycles] : std::vector<Case>{
           {"2 + 3*4 - 10/5/2", {}, 13},
           {"100 - 10 - -(1 + 2)*2", {}, 96},
           {"0.5*n + 1e2", {{"n", 3}}, 102},
           {"ceil(n/24) + 10*floor(n/24)", {{"n", 49}}, 23},
           {"max(n, 7, 9) + min(n, 7)", {{"n", 3}}, 12},
           {"length(a) + 10*sum(a) + 1000*max(a)", {{"a", {5, 9, 1}}}, 9153},
           {"'batch size' * 'it''s' * 'builtin'",
            {{"batch size", 2}, {"it's", 3}, {"builtin", 5}},
            30},
           {"target.workerContexts*target.vectorWidth.half + target.extra.launch", {}, 54}}) {
    CAPTURE(formula);
    CHECK(withEntries(entryWithCycles(formula)).estimate("K", fields, target).cycles == cycles);
  }
}

TEST_CASE("a formula never yields a negative or wrapped count", "[formula]") {
  const auto estimate = [](const std::string& formula, std::uint64_t n) {
    return withEntries(entryWithCycles(formula)).estimate("K", {{"n", n}}, ipu2());
  };
  CHECK(estimate("n - 10", 3) == Result{0, 0, RunsOn::Tile, Fidelity::Placeholder, true});
  CHECK(mentions(errorOf([&] { estimate("sqrt(n - 10)", 3); }), "gives no number"));
  CHECK(errorOf([&] { estimate("n*n", 1ULL << 32); }).code() == ErrorCode::Overflow);
  CHECK(errorOf([&] { estimate("n*1e308*10 - n*1e308*10", 1); }).code() == ErrorCode::Overflow);
  CHECK(mentions(errorOf([&] { estimate("min(1, 1/n)", 0); }), "divides by zero"));
}

TEST_CASE("an estimator file overrides vertices and adds others", "[formula]") {
  const TemporaryFolder folder;
  const std::string path = fileOfEntries(folder, R"(
      {"vertex":"NonLinearity1D<half,SWISH>","cycles":"builtin + 33"},
      {"vertex":"acme::K<half>","cycles":7,"flops":"2*n","runsOn":"worker","fidelity":"measured"},
      {"vertex":"acme::K<float>","cycles":9})");
  Registry registry = builtins();
  fit::loadEstimators(registry, path);
  CHECK(registry.estimate(kFittedSwish, {{"data", 1024}}, ipu2()) ==
        Result{1500, 2048, RunsOn::Tile, Fidelity::Rough});
  CHECK(registry.resolve(kFittedSwish).module() == path);
  CHECK(registry.resolve("NonLinearity1D<float,SWISH>").module() == "popnn");
  CHECK(registry.estimate("K<f16>", {{"n", 4}}, ipu2()) ==
        Result{7, 8, RunsOn::Worker, Fidelity::Measured});
  CHECK(errorOf([&] { static_cast<void>(registry.estimate("K<half>", {}, ipu2())); }).field() ==
        "n");

  fit::loadEstimators(registry,
                      fileOfEntries(folder, R"({"vertex":"K<float>","cycles":"2*builtin"})"));
  CHECK(registry.estimate("K<float>", {}, ipu2()).cycles == 18);
}

TEST_CASE("a query outside the measured range says so, and none allocates", "[formula]") {
  const Registry registry = withEntries(
      R"({"vertex":"NonLinearity1D<half,SWISH>","cycles":"builtin + data","ranges":{"data":[8,64]}})");
  const BoundEstimator bound = registry.bind(kFittedSwish, ipu2(), {"data"});
  std::array<Fidelity, 4> fidelities{};
  CHECK(allocationsDuring([&] {
          fidelities = {bound(7).fidelity, bound(8).fidelity, bound(64).fidelity,
                        bound(65).fidelity};
        }) == 0);
  CHECK(fidelities ==
        std::array{Fidelity::Rough, Fidelity::Fitted, Fidelity::Fitted, Fidelity::Rough});
  Explanation explanation;
  CHECK(registry.estimate(kFittedSwish, {{"data", 1024}}, ipu2(), &explanation).cycles == 2491);
  CHECK(explanation.warnings ==
        std::vector<std::string>{"data is outside the measured range, 8 to 64"});
}

TEST_CASE("a faulty estimator file names the fault and adds nothing", "[formula]") {
  const TemporaryFolder folder;
  for (const auto& [entry, cause] : std::vector<std::pair<std::string, std::string>>{
           {R"({"vertex":"acme::K","cylces":1})", "did you mean cycles?"},
           {R"({"vertex":"acme::K","cycles":-1})", "0 or more"},
           {R"({"vertex":"acme::K","cycles":1,"runsOn":"gpu"})", "\"device\""},
           {R"({"vertex":"acme::K","cycles":"n","ranges":{"n":[9,1]}})", "[least, most]"},
           {R"({"vertex":"acme::K","cycles":"sise","fields":{"size":"number"}})", "mean size?"},
           {R"({"vertex":"ACME::good","cycles":2})", "two estimators"},
           {R"({"vertex":"NonLinearity1D<half,SWISH>","cycles":"dta"})", "mean data?"},
           {R"({"vertex":"NonLinearity1D<half,SWSH>","cycles":1})", "full name"},
           {R"({"vertex":"popnn::NonLinearity1D<half,SWSH>","cycles":1})", "declare its 'fields'"},
           {R"({"vertex":"NonLinearity2D<half,SWISH>","cycles":"data"})", "sum(data)"},
           {entryWithCycles("builtin + 1"), "no estimator to correct"},
           {entryWithCycles("n + sum(n)"), "there is no sum(n)"},
           {entryWithCycles("3 n"), "column 3"},
           {entryWithCycles(""), "expected a number"},
           {entryWithCycles("ceil(n"), "expected ')'"},
           {entryWithCycles("if(n <= 3, 1, 2)"), "swap the branches"},
           {entryWithCycles("'n"), "never closed"},
           {entryWithCycles("ciel(n)"), "mean ceil?"},
           {entryWithCycles("target.workerContext"), "mean workerContexts?"},
           {entryWithCycles(std::string(100000, '(')), "nest"}}) {
    CAPTURE(cause);
    Registry registry = builtins();
    const std::string path =
        fileOfEntries(folder, R"({"vertex":"acme::Good","cycles":1},)" + entry);
    const Error error = errorOf([&] { fit::loadEstimators(registry, path); });
    CAPTURE(error.what());
    CHECK(mentions(error, cause));
    CHECK(mentions(error, path));
    CHECK_FALSE(registry.contains("acme::Good"));
  }
  Registry registry;
  const std::string later = folder.file("later.json", R"({"version":2,"models":[]})");
  CHECK(mentions(errorOf([&] { fit::loadEstimators(registry, later); }), "newer vcost"));
}

TEST_CASE("a query past an entry's limit does not fit", "[formula]") {
  const Registry registry = withEntries(
      R"({"vertex":"acme::K","cycles":"n","limits":{"2*n":"target.extra.bytes","n":900}})");
  const BoundEstimator bound = registry.bind("K", ipu2().with({{"extra.bytes", 64}}), {"n"});
  const std::vector<std::uint64_t> n{33, 32};
  std::vector<std::uint64_t> cycles(n.size());
  bound.column({n}, cycles);
  CHECK(cycles == std::vector<std::uint64_t>{kInfeasible, 32});
  const Error error = errorOf([&] { bound(33); });
  CHECK(error.code() == ErrorCode::DoesNotFit);
  CHECK(mentions(error, "2*n is 66, and may be at most 64"));
}

} // namespace vcost::testing
