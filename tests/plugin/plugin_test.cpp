#include "io/file.hpp"
#include "support/shell.hpp"
#include "vcost/plugin.hpp"

#include <sys/stat.h>

namespace vcost::testing {
namespace {

constexpr std::string_view kOverriddenSwish = "NonLinearity1D<half,SWISH>";

std::string pluginPath(std::string_view name) {
  return std::string(VCOST_PLUGIN_FIXTURES "/").append(name) + ".so";
}

Registry builtinsAndPlugin(std::string_view name) {
  Registry registry = builtins();
  loadPlugin(registry, pluginPath(name));
  return registry;
}

/// Also checks that the registry is as it was.
Error refusalOfPlugin(const std::string& path, Registry registry = builtins()) {
  const std::vector<std::string> before = registry.families();
  const Error error = errorOf([&] { loadPlugin(registry, path); });
  CHECK(registry.families() == before);
  CHECK(registry.estimate(kOverriddenSwish, {{"data", 1024}}, ipu2()).cycles == 1467);
  return error;
}

TEST_CASE("A plug-in adds estimators, and overrides one that it can call", "[plugin]") {
  const Registry registry = builtinsAndPlugin("acme");
  // 1,024 halves are 43 vectors for the busiest of six workers.
  CHECK(registry.estimate("Clip<half>", {{"data", 1024}}, ipu2()).cycles == 16 + 6 * (8 + 2 * 43));
  CHECK(registry.estimate(kOverriddenSwish, {{"data", 1024}}, ipu2()).cycles == 1467 + 33);
  CHECK(registry.resolve(kOverriddenSwish).module() == "acme");
  CHECK(registry.resolve("NonLinearity1D<float,SWISH>").module() == "popnn");
}

TEST_CASE("The planner picks a plug-in's kernel where it is faster", "[plugin]") {
  const TemporaryFolder folder;
  const std::string plugin = " --set tiles=1 --plugin " + pluginPath("acme");
  const Outcome planned = shell(folder, "vcost plan matmul m=64 k=64 n=64 -o p.json" + plugin);
  CHECK(contains(planned.out, "acme::StreamMatmul"));
  CHECK(contains(planned.out, "compute " + std::to_string(150 + 64 * 64 * 64 / 32)));
  CHECK(shell(folder, "vcost plan cost p.json" + plugin).out == planned.out);
  CHECK(contains(shell("vcost plan matmul m=64 k=64 n=64 type=float" + plugin).out, "poplin::"));
}

TEST_CASE("What comes from a plug-in outlives its registry", "[plugin]") {
  const BoundEstimator swish = builtinsAndPlugin("acme").bind(kOverriddenSwish, ipu2(), {"data"});
  CHECK(swish(1024).cycles == 1467 + 33);

  const Error error = errorOf([] {
    static_cast<void>(
        builtinsAndPlugin("faulty").estimate(kOverriddenSwish, {{"data", 1}}, ipu2()));
  });
  CHECK(error.code() == ErrorCode::EstimatorFailed);
  CHECK(mentions(error, "module 'faulty' threw an exception: no licence"));
}

TEST_CASE("A plug-in has all of the core, and its errors keep their code and field", "[plugin]") {
  CHECK(builtinsAndPlugin("faulty").estimate("faulty::Tiles", {}, ipu2()).cycles == 1216);
  const Error error = errorOf(
      [] { static_cast<void>(builtinsAndPlugin("acme").estimate("Clip<half>", {}, ipu2())); });
  CHECK(error.code() == ErrorCode::BadField);
  CHECK(error.field() == "data");
}

TEST_CASE("A file that is not a whole library is refused", "[plugin]") {
  const TemporaryFolder folder;
  const Error missing = refusalOfPlugin(folder.path("none.so"));
  CHECK(missing.code() == ErrorCode::Io);
  CHECK(mentions(missing, "No such file"));

  REQUIRE(::mkfifo(folder.path("pipe").c_str(), 0600) == 0);
  for (const std::string& path : {folder.file("acme.cpp", "int main() {}"), folder.path(""),
                                  folder.file("empty.so", ""), folder.path("pipe")}) {
    CHECK(mentions(refusalOfPlugin(path), "is not a shared library"));
  }

  const std::string whole = io::readBytes(pluginPath("acme"), io::kLargestTextFile);
  for (const std::size_t size : {std::size_t{4096}, whole.size() / 2, whole.size() - 1}) {
    CHECK(mentions(refusalOfPlugin(folder.file("cut.so", whole.substr(0, size))), "cut short"));
  }
}

TEST_CASE("A library that is not a plug-in for this program is refused", "[plugin]") {
  const auto [name, cause] = GENERATE(table<std::string, std::string>({
      {"no_entry_point", "has no entry point vcostPluginV1; write VCOST_MODULE"},
      {"unresolved", "undefined symbol: forgottenFunction"},
      {"old_release", "was built for vcost 0.0.1, but this is"},
  }));
  const Error error = refusalOfPlugin(pluginPath(name));
  INFO(error.what());
  CHECK(error.code() == ErrorCode::BadInput);
  CHECK(mentions(error, cause));
}

#if defined(__GLIBCXX__) && !defined(_GLIBCXX_DEBUG)
TEST_CASE("A plug-in whose containers are laid out differently is refused", "[plugin]") {
  CHECK(mentions(refusalOfPlugin(pluginPath("debug_containers")),
                 "was built on libstdc++ with _GLIBCXX_DEBUG"));
}
#endif

TEST_CASE("A plug-in that fails half way is undone", "[plugin]") {
  const auto [fault, code, cause] = GENERATE(table<std::string, ErrorCode, std::string>(
      {{"Clash", ErrorCode::DuplicateVertex, "has an estimator already, from module 'popnn'"},
       {"Exception", ErrorCode::EstimatorFailed, "adding its estimators: no licence"},
       {"Listing", ErrorCode::EstimatorFailed, "adding its estimators: no licence"},
       {"Integer", ErrorCode::EstimatorFailed, "not a std::exception"}}));
  Registry registry = builtins();
  registry.add({.name = "fault::" + fault,
                .estimator = [](const Vertex&, const Target&) -> Count { return 0; }});
  const Error error = refusalOfPlugin(pluginPath("faulty"), registry);
  INFO(error.what());
  CHECK(error.code() == code);
  CHECK(mentions(error, cause));
}

TEST_CASE("A plug-in brings a kind of machine, and a target of it", "[plugin]") {
  const std::string plugin = " --plugin '" + pluginPath("vpu") + "'";
  const std::string estimate = "vcost estimate 'vpu::Matmul<half>' m=2 n=600 k=5 --target vpu256";
  CHECK(shell(estimate + plugin).out == "42 cycles, 12000 flops\n"); // 12 + 2 * 5 * 3
  CHECK(contains(shell(estimate + " --set lanes=100" + plugin).err, "a power of two"));
  CHECK(contains(shell("vcost targets vpu256" + plugin).out, "Multiply-adds in a cycle"));
  const std::string line = R"({"vertex":"vpu::Matmul<s8>","fields":{"m":2,"n":600,"k":5},)"
                           R"("target":{"kind":"vpu","clockHz":1e9,"lanes":512}})";
  CHECK(contains(shell("echo '" + line + "' | vcost batch -" + plugin).out, R"("cycles":32,)"));
}

TEST_CASE("--plugin may be repeated, and a bare name is a file in the current folder", "[plugin]") {
  const std::string inFixtures = "cd '" VCOST_PLUGIN_FIXTURES "' && vcost ";
  CHECK(shell(inFixtures + "estimate 'Clip<half>' data=1024 --plugin acme.so").out ==
        "580 cycles, 2048 flops\n");
  const Outcome both = shell(inFixtures + "list --plugin acme.so --plugin ./faulty.so");
  CHECK(contains(both.out, "acme::Clip<float>\n"));
  CHECK(contains(both.out, "faulty::Tiles\n"));

  const Outcome twice = shell(inFixtures + "list --plugin acme.so --plugin acme.so");
  CHECK(twice.status == 1);
  CHECK(contains(twice.err, "the plug-in 'acme.so': acme::Clip<half> has an estimator already"));

  const Outcome elsewhere =
      shell("LD_LIBRARY_PATH='" VCOST_PLUGIN_FIXTURES "' vcost list --plugin acme.so");
  CHECK(elsewhere.status == 1);
  CHECK(contains(elsewhere.err, "cannot read the plug-in 'acme.so'"));
}

} // namespace
} // namespace vcost::testing
