#include "support/testing.hpp"

#include <stdexcept>

namespace vcost::testing {
namespace {

constexpr std::string_view kSwishName = "popnn::NonLinearity1D<half,SWISH>";

enum class Rounding : std::uint8_t { Down, Nearest };

std::string_view spelling(Rounding rounding) {
  return rounding == Rounding::Down ? "acme::Rounding::DOWN" : "acme::Rounding::NEAREST";
}

Count fromArguments(const Vertex& /*v*/, const IpuTarget& /*ipu*/, Type type, bool flag,
                    unsigned units, Rounding rounding) {
  return sizeOf(type) + (flag ? 10 : 0) + 100 * units + (rounding == Rounding::Nearest ? 1000 : 0);
}

Count sevenCycles(const Vertex& /*v*/, const Target& /*target*/) { return 7; }

Estimate withLaunch(const Vertex& v, const Target& target) {
  const Result inner = v.replaced(target);
  return {.cycles = inner.cycles + 33, .flops = inner.flops};
}

TEST_CASE("An entry passes its template arguments as typed parameters", "[core]") {
  Registry registry;
  registry.add(VCOST_ESTIMATOR_ENTRY(acme, K, fromArguments, Type::Half, true, 3, Rounding::Down));
  registry.add(VCOST_ESTIMATOR_ENTRY(acme, K, fromArguments, Type::Float, oneOf(false, true), 5,
                                     Rounding::Nearest));
  CHECK(registry.estimate("K<f16,true,3u,down>", {}, ipu2()) ==
        Result{312, 0, RunsOn::Tile, Fidelity::Rough});
  CHECK(registry.estimate("K<float,false,5,NEAREST>", {}, ipu2()).cycles == 1504);
  CHECK(registry.vertices("acme::K").size() == 3);
  CHECK(registry.resolve("K<half,true,3,DOWN>").module() == "user");
}

TEST_CASE("A declaration that its estimator does not fit is refused", "[core]") {
  Registry registry;
  registry.add(VCOST_ESTIMATOR_ENTRY(acme, Few, fromArguments, Type::Half));
  registry.add(
      VCOST_ESTIMATOR_ENTRY(acme, Swapped, fromArguments, true, Type::Half, 3, Rounding::Down));
  for (const char* name : {"Few<half>", "Swapped<true,half,3,DOWN>"}) {
    CHECK(errorOf([&] { static_cast<void>(registry.resolve(name)); }).code() ==
          ErrorCode::BadDeclaration);
  }
  CHECK(errorOf([&] { registry.add({.name = "acme::Empty"}); }).code() ==
        ErrorCode::BadDeclaration);
  CHECK(errorOf([&] { registry.add({.name = "acme::A<int>", .estimator = sevenCycles}); }).code() ==
        ErrorCode::BadDeclaration);
}

TEST_CASE("A family may accept arguments by predicate, and carry state", "[core]") {
  const std::vector<std::uint64_t> table{10, 20, 30};
  Registry registry;
  registry.add({.name = "acme::Row",
                .accepts = [](const Arguments& typed) -> std::optional<Arguments> {
                  return typed.size() == 1 && typed[0].kind() == Argument::Kind::Integer
                             ? std::optional(typed)
                             : std::nullopt;
                },
                .estimator = [table](const Vertex&, const Target&, Count row) -> Estimate {
                  return {.cycles = List(table)[row], .fidelity = Fidelity::Measured};
                }});
  CHECK(registry.estimate("Row<2>", {}, ipu2()) == Result{30, 0, RunsOn::Tile, Fidelity::Measured});
  CHECK_FALSE(registry.contains("Row<half>"));
}

TEST_CASE("A result is doubtful if its estimator says so, or its fidelity does", "[core]") {
  const auto isDoubtful = [](Fidelity declared, const Estimate& estimate) {
    Registry registry;
    registry.add({.name = "acme::K",
                  .fidelity = declared,
                  .estimator = [=](const Vertex&, const Target&) { return estimate; }});
    return registry.bind("K", ipu2(), {})().doubtful;
  };
  CHECK_FALSE(isDoubtful(Fidelity::Rough, {}));
  CHECK_FALSE(isDoubtful(Fidelity::Placeholder, {.fidelity = Fidelity::Rough}));
  CHECK(isDoubtful(Fidelity::Rough, {.doubtful = true}));
  CHECK(isDoubtful(Fidelity::Fitted, {.fidelity = Fidelity::Rough}));
  CHECK(isDoubtful(Fidelity::Placeholder, {}));
  CHECK(isDoubtful(Fidelity::Placeholder, {.fidelity = Fidelity::Placeholder}));
}

TEST_CASE("Only a declared override replaces an estimator, and it can call that one", "[core]") {
  Registry registry = builtins();
  const BoundEstimator before = registry.bind(kSwishName, ipu2(), {"data"});
  const Family entry =
      VCOST_ESTIMATOR_ENTRY(popnn, NonLinearity1D, withLaunch, Type::Half, "SWISH");
  CHECK(errorOf([&] { registry.add(entry); }).code() == ErrorCode::DuplicateVertex);

  registry.addModule("launch", [&](Registry& module) { module.addOverride(entry); });
  registry.addOverride(entry);
  CHECK(registry.estimate(kSwishName, {{"data", 1024}}, ipu2()).cycles == 1467 + 2 * 33);
  CHECK(registry.bind(kSwishName, ipu2(), {"data"})(1024).cycles == 1467 + 2 * 33);
  CHECK(registry.resolve(kSwishName).name() == builtins().resolve(kSwishName).name());
  CHECK(registry.resolve("NonLinearity1D<float,SWISH>").module() == "popnn");
  CHECK(errorOf([&] { static_cast<void>(registry.estimate(kSwishName, {}, ipu2())); }).field() ==
        "data");
  CHECK(before(1024).cycles == 1467);
  CHECK(builtins().estimate(kSwishName, {{"data", 1024}}, ipu2()).cycles == 1467);

  CHECK(errorOf([&] {
          registry.addOverride(VCOST_ESTIMATOR_ENTRY(acme, None, withLaunch));
        }).code() == ErrorCode::UnknownVertex);
  CHECK(errorOf([&] {
          registry.addOverride(
              VCOST_ESTIMATOR_ENTRY(popnn, NonLinearity1D, withLaunch, Type::Int, "SWISH"));
        }).code() == ErrorCode::BadArguments);
}

TEST_CASE("An override inherits the doubt of the estimator that it calls", "[core]") {
  Registry registry;
  registry.add({.name = "acme::K", .estimator = [](const Vertex& v, const Target&) {
                  return Estimate{.doubtful = v.number("n") > 8};
                }});
  registry.addOverride(VCOST_ESTIMATOR_ENTRY(acme, K, withLaunch));
  CHECK_FALSE(registry.estimate("K", {{"n", 8}}, ipu2()).doubtful);
  CHECK(registry.estimate("K", {{"n", 9}}, ipu2()).doubtful);
}

TEST_CASE("A module that fails leaves the registry as it was", "[core]") {
  Registry registry = builtins();
  const auto failing = [](Registry& module) {
    module.add(VCOST_ESTIMATOR_ENTRY(acme, New, sevenCycles));
    module.addOverride(
        VCOST_ESTIMATOR_ENTRY(popnn, NonLinearity1D, sevenCycles, Type::Half, "SWISH"));
    CHECK(module.estimate(kSwishName, {{"data", 1024}}, ipu2()).cycles == 7);
    throw std::runtime_error("no licence");
  };
  CHECK_THROWS_AS(registry.addModule("acme", failing), std::runtime_error);
  CHECK(registry.families() == builtins().families());
  CHECK(registry.estimate(kSwishName, {{"data", 1024}}, ipu2()).cycles == 1467);
}

TEST_CASE("A foreign exception becomes an error that names the module", "[core]") {
  Registry registry;
  registry.addModule("acme", [](Registry& module) {
    module.add(VCOST_ESTIMATOR_ENTRY(acme, Broken, [](const Vertex&, const Target&) -> Count {
      throw std::out_of_range("row 9");
    }));
  });
  const Error error = errorOf([&] { static_cast<void>(registry.estimate("Broken", {}, ipu2())); });
  CHECK(error.code() == ErrorCode::EstimatorFailed);
  CHECK(mentions(error, "module 'acme' threw an exception: row 9"));
}

TEST_CASE("A bound estimator keeps its state and its target alive", "[core]") {
  auto state = std::make_shared<int>(0);
  const std::weak_ptr<int> watcher = state;
  std::optional<BoundEstimator> bound;
  {
    Registry registry;
    registry.add({.name = "acme::Workers",
                  .estimator = [held = std::move(state)](const Vertex&, const IpuTarget& ipu) {
                    return ipu.workerContexts + *held;
                  }});
    bound = registry.bind("Workers", ipu2().with({{"workerContexts", 9}}), {});
  }
  CHECK((*bound)().cycles == 9);
  CHECK_FALSE(watcher.expired());
  bound.reset();
  CHECK(watcher.expired());
}

TEST_CASE("A bound query checks its values and allocates nothing", "[core]") {
  const BoundEstimator swish = builtins().bind(kSwishName, ipu2(), {"data"});
  const BoundEstimator packed =
      builtins().bind(kSwishName, ipu2(), {"data"}, {{"data", {}, Layout::ScaledPtr32}});
  const BoundEstimator rows =
      builtins().bind("NonLinearity2D<half,SWISH>", ipu2(), {"data", "out"});
  const std::vector<std::uint64_t> sizes{1, 7289, 7111, 351, 5713};
  std::array<Result, 3> results;
  CHECK(allocationsDuring([&] { results = {swish(1024), packed(1024), rows(sizes, 5)}; }) == 0);
  CHECK(results[0].cycles == 1467);
  CHECK(results[1].cycles == 1467 + 6 * 2);
  CHECK(results[2].cycles == 25725);
  CHECK(allocationsDuring([] { static_cast<void>(Value({1, 2})); }) > 0);

  CHECK(errorOf([&] { swish(-1); }).field() == "data");
  CHECK(errorOf([&] { swish(sizes); }).field() == "data");
  CHECK(errorOf([&] { rows(sizes, 4); }).field() == "out");
  CHECK(mentions(errorOf([&] { swish(1, 2); }), "was given 2 values"));
  CHECK(errorOf([] { static_cast<void>(builtins().bind(kSwishName, ipu2(), {})); }).field() ==
        "data");
}

TEST_CASE("A query by name with numbers in braces allocates nothing", "[core]") {
  const auto ask = [] { return builtins().estimate(kSwishName, {{"data", 1024}}, ipu2()).cycles; };
  CHECK(ask() == 1467);
  CHECK(allocationsDuring([&] { ask(); }) == 0);
}

} // namespace
} // namespace vcost::testing
