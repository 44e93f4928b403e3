#include "support/shell.hpp"
#include "vcost/fit.hpp"
#include "vcost/tunables.hpp"

#include <fmt/core.h>

namespace vcost::testing {
namespace {

constexpr std::string_view kTunedKernel = R"-({
  "tunables": {"k": {"setup": {"prior": 100, "range": [10, 10000]},
                     "each": {"prior": 2, "range": [0.5, 50]}}},
  "estimators": [{"vertex": "acme::K<type>", "for": {"type": ["half", "float"]},
                  "cycles": "tuned.k.setup + tuned.k.each*n"}]})-";

Registry withEstimatorFile(std::string_view text) {
  Registry registry = builtins();
  fit::loadEstimators(registry, TemporaryFolder().file("mine.json", text));
  return registry;
}

Target plainNpu() {
  return Target(
      {{"kind", "npu"}, {"clockHz", 1e9}, {"matrixFlopsPerSecond.s8", 4e9}, {"extra.lanes", 8}});
}

} // namespace

TEST_CASE("formulas have terms, branches, defaults and template arguments", "[formula]") {
  for (const auto& [formula, fields, cycles] :
       std::vector<std::tuple<std::string, Fields, std::uint64_t>>{
           {"2*twice", {{"n", 3}}, 12},
           {"if(n > 2, 10, 1/0) + if(n < 2, 1/0, 20) + if(n = 3, 40, 0) + if(n - 3, 1, 80)",
            {{"n", 3}},
            150},
           {"default(n, 2 + 3) + 10*default(m, 7)", {{"m", 1}}, 15},
           {"default(target.extra.lanes, 1) + default(target.extra.banks, 100)", {}, 108},
           {"item(a, 1, 9) + 10*item(a, 2, 9) + 100*item(c, 0, 3)", {{"a", {4, 5}}}, 395},
           {"sqrt(16) + log2(1024) + pow(3, 4)", {}, 95},
           {"bits(type) + peak(type)/1e8 + 100*is(type, half, int8) + is(type, f32)", {}, 148}}) {
    CAPTURE(formula);
    const Registry registry = withEstimatorFile(
        R"({"terms":{"twice":"n + n"},"estimators":[{"vertex":"acme::K<type>","for":{"type":["s8"]},)"
        R"("cycles":")" +
        formula + "\"}]}");
    CHECK(registry.estimate("acme::K<s8>", fields, plainNpu()).cycles == cycles);
  }
}

TEST_CASE("stated parts divide the cycles, however they overlap", "[formula]") {
  for (const auto& [stated, launch, memory] :
       std::vector<std::tuple<std::string, std::uint64_t, std::uint64_t>>{
           {R"("launch":10,"compute":30)", 10, 60},
           {R"("launch":10,"compute":30,"memory":90)", 10, 60},
           {R"("launch":10,"compute":500,"memory":90)", 10, 0},
           {R"("memory":25)", 0, 25}}) {
    CAPTURE(stated);
    Parts parts;
    static_cast<void>(withEstimatorFile(R"({"estimators":[{"vertex":"K","cycles":100,"parts":{)" +
                                        stated + "}}]}")
                          .resolve("K")
                          .estimate({}, plainNpu(), parts));
    CHECK(parts.launch == Count(launch));
    CHECK(parts.memory == Count(memory));
  }
}

TEST_CASE("faulty tunables, terms and parameters are refused by name", "[formula]") {
  const auto file = [](const std::string& shared, const std::string& keys) {
    return fmt::format(R"({{{}"estimators":[{{"vertex":"K<t>",{}}}]}})", shared, keys);
  };
  const auto tunable = [&](const std::string& keys, const std::string& cycles = "1") {
    return file(R"("tunables":{"s":{"rate":{)" + keys + "}}},", R"("cycles":")" + cycles + '"');
  };
  std::string doubling = R"("terms":{"t0":"n")";
  for (int i = 1; i != 14; ++i) {
    doubling += fmt::format(R"(,"t{0}":"t{1}+t{1}+t{1}+t{1}")", i, i - 1);
  }
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {tunable(R"("prior":5,"range":[1,2])"), "'s.rate' must have a prior from 1 to 2"},
           {tunable(R"("prior":1,"range":[0,2])"), "a range above zero"},
           {tunable(R"("range":[1,2])"), "prior"},
           {tunable(R"("prior":1,"range":[1,2])", "tuned.s.rat"), "mean tuned.s.rate?"},
           {file(R"("terms":{"a":"b","b":"a"},)", R"("cycles":"a")"), "terms may nest"},
           {file(doubling + "},", R"("cycles":"t13")"), "at most 2^22 characters"},
           {file("", R"("cycles":1,"for":{"u":["f16"]})"), "stands once"},
           {file("", R"-("cycles":"bits(t)","for":{"t":["add"]})-"), "'add' is no type"},
           {file("", R"("cycles":1,"parts":{"memry":1})"), "mean memory?"}}) {
    CAPTURE(cause);
    CHECK(mentions(errorOf([&] { withEstimatorFile(text); }), cause));
  }
}

TEST_CASE("calibrate recovers a file's tunables on any kind of machine", "[formula]") {
  const TemporaryFolder folder;
  std::string rows = "vertex,n,cycles\n";
  for (int n = 16; n <= 32768; n *= 2) {
    rows += fmt::format("acme::K<half>,{},{}\n", n, 700 + 5 * n);
  }
  static_cast<void>(folder.file("rows.csv", rows));
  static_cast<void>(folder.file("k.json", kTunedKernel));
  static_cast<void>(folder.file("npu.json", R"({"kind":"npu","clockHz":1e9,"extra.lanes":8})"));
  const Registry registry = withEstimatorFile(kTunedKernel);
  for (const std::string machine : {"npu.json", "ipu2", "h100", "systolic"}) {
    CAPTURE(machine);
    REQUIRE(shell(folder,
                  "vcost calibrate rows.csv --estimators k.json -o out.json --target " + machine)
                .status == 0);
    const Target chip = registry.target(folder.path("out.json"));
    CHECK(chip.number("tuned.k.setup").value_or(0) == Approx(700).epsilon(0.02));
    CHECK(chip.number("tuned.k.each").value_or(0) == Approx(5).epsilon(0.02));
    const auto fidelity = [&](std::string_view vertex, std::uint64_t n, const Target& target) {
      return registry.estimate(vertex, {{"n", n}}, target).fidelity;
    };
    CHECK(fidelity("K<half>", 1000, chip) == Fidelity::Fitted);
    CHECK(fidelity("K<half>", 1 << 24, chip) == Fidelity::Rough);
    CHECK(fidelity("K<float>", 1000, chip) == Fidelity::Rough);
    CHECK(fidelity("K<half>", 1000, chip.with({{"clockHz", 5e8}})) == Fidelity::Rough);
    if (machine == "npu.json") {
      CHECK(fidelity("K<half>", 1000, chip.with({{"extra.lanes", 16}})) == Fidelity::Rough);
      CHECK(fidelity("K<half>", 1000, chip.with({{"memoryBytes", 1e9}})) == Fidelity::Fitted);
    }
    if (chip.isGpu()) {
      CHECK(registry.estimate("gpu::Matmul<f16>", {{"m", 4096}, {"n", 4096}, {"k", 4096}}, chip)
                .fidelity == Fidelity::Fitted);
    }
  }
}

TEST_CASE("a calibration that a range stops says so, and is not fitted", "[formula]") {
  const int each = GENERATE(50, 65); // The range ends at 50.
  const TemporaryFolder folder;
  std::string rows = "vertex,n,cycles\n";
  for (int n = 2; n <= 32768; n *= 2) {
    rows += fmt::format("acme::K<half>,{},{}\n", n, 700 + (each * n));
  }
  const Outcome outcome = shell(fmt::format(
      "vcost calibrate {} --estimators {} --target {} -o {}", folder.file("rows.csv", rows),
      folder.file("k.json", kTunedKernel),
      folder.file("npu.json", R"({"kind": "npu", "clockHz": 1e9})"), folder.path("out.json")));
  CHECK(contains(outcome.err, "beyond the range of tuned.k.each") == (each > 50));
  const Registry registry = withEstimatorFile(kTunedKernel);
  CHECK(registry.estimate("acme::K<half>", {{"n", 1000}}, registry.target(folder.path("out.json")))
            .fidelity == (each > 50 ? Fidelity::Rough : Fidelity::Fitted));
}

TEST_CASE("a calibration finds a number that its prior hides under a max", "[formula]") {
  const TemporaryFolder folder;
  const std::string file = folder.file("k.json", R"-({"version": 1,
      "tunables": {"k": {"a": {"prior": 10, "range": [1, 100]}, "b": {"prior": 1, "range": [0.5, 100]}}},
      "estimators": [{"vertex": "acme::K", "cycles": "max(tuned.k.a*m, tuned.k.b*n)"}]})-");
  std::string rows = "vertex,m,n,cycles\n";
  for (int m = 1000; m != 21'000; m += 1000) {
    const int n = m % 4000 == 0 ? 2 * m : 1;
    rows += fmt::format("acme::K,{},{},{}\n", m, n, std::max(10 * m, 20 * n));
  }
  REQUIRE(shell(fmt::format("vcost calibrate {} --estimators {} --target {} -o {}",
                            folder.file("rows.csv", rows), file,
                            folder.file("npu.json", R"({"kind": "npu", "clockHz": 1e9})"),
                            folder.path("out.json")))
              .status == 0);
  CHECK(Target::fromFile(folder.path("out.json")).number("tuned.k.b").value_or(0) ==
        Approx(20).epsilon(0.02));
}

TEST_CASE("a C++ estimator's tunables are its priors until a target sets them", "[formula]") {
  const TunableSet set("k", {{.name = "each", .prior = 2, .least = 1, .most = 9}});
  Registry registry;
  registry.add({.name = "acme::K",
                .fidelity = Fidelity::Fitted,
                .estimator = [&set](const Vertex& v, const Target& target) {
                  const Tuned tuned = set.on(target);
                  return tuned.judged(v, {.cycles = Count::round(10 * tuned["each"])});
                }});
  const auto estimate = [&](const Settings& changes) {
    return registry.estimate("K", {}, plainNpu().with(changes));
  };
  CHECK(estimate({}) == Result{20, 0, RunsOn::Device, Fidelity::Rough, true});
  CHECK(estimate({{"tuned.k.each", 3}}) == Result{30, 0, RunsOn::Device, Fidelity::Rough, true});
  CHECK(mentions(errorOf([&] { estimate({{"tuned.k.each", 10}}); }), "from 1 to 9"));
  CHECK(mentions(errorOf([&] { estimate({{"tuned.k.eech", 3}}); }), "mean each?"));
}

} // namespace vcost::testing
