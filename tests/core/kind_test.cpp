#include "commands/targets.hpp"
#include "support/testing.hpp"
#include "vcost/fit.hpp"

namespace vcost::testing {
namespace {

using Domain = TargetKey::Domain;

constexpr std::string_view kNpuFile =
    R"({"version":1,"kind":"npu","clockHz":1e9,"memoryBytesPerSecond":1e11,)"
    R"("matrixFlopsPerSecond":{"half":1e12},)"
    R"("extra":{"lanes":64,"vendor":"acme","fused":true,"banks":[4,8,2],"types":["f16",[1]]}})";

void addDsp(Registry& module) {
  module.addKind(
      {.name = "dsp",
       .keys = {TargetKey(Domain::PowerOfTwo, "lanes", "Lanes").between(1, 256),
                TargetKey(Domain::Text, "mode", "Mode").among({"fast", "exact"}).byDefault("fast"),
                TargetKey(Domain::Real, "launchNanoseconds", "Launch").byDefault(500)},
       .derive = [](const Target& target) {
         return Settings{
             {"matrixFlopsPerSecond.int8", target.number("lanes").value_or(0) * target.clockHz()}};
       }});
  module.addTarget({{"name", "dsp1"}, {"kind", "dsp"}, {"clockHz", 1e8}, {"lanes", 16}});
}

Registry withDsp() {
  Registry registry;
  registry.addModule("acme", addDsp);
  return registry;
}

Registry withFormula(const std::string& vertex, const std::string& cycles,
                     Registry registry = builtins()) {
  const TemporaryFolder folder;
  fit::loadEstimators(registry, folder.file("e.json", R"({"estimators":[{"vertex":")" + vertex +
                                                          R"(","cycles":")" + cycles + R"("}]})"));
  return registry;
}

TEST_CASE("A kind that nobody declares has the common keys", "[core]") {
  const Target npu = Target::fromJson(kNpuFile);
  CHECK(npu.kind() == "npu");
  CHECK(npu.matrixRate(Element::F16) == 1e12);
  CHECK(npu.number("matrixFlopsPerSecond.fp16") == 1e12);
  CHECK_FALSE(npu.matrixRate(Element::Bf16));
  CHECK(npu.number("launchNanoseconds") == 0);
  CHECK_FALSE(npu.number("linkBytesPerSecond"));
  CHECK(npu.text("extra.vendor") == "acme");
  CHECK_FALSE(npu.extra("vendor"));
  CHECK(npu.extra("fused") == 1);
  CHECK(commands::targetJson(Target::fromJson(commands::targetJson(npu))) ==
        commands::targetJson(npu));
  CHECK(mentions(errorOf([&] { static_cast<void>(npu.with({{"lanes", 8}})); }), "under 'extra'"));
  CHECK(errorOf([&] { static_cast<void>(npu.with({{"kind", "my npu"}})); }).field() == "kind");
}

TEST_CASE("A declared kind checks, completes and derives its keys", "[core]") {
  const Registry registry = withDsp();
  const Target dsp = registry.target("DSP1");
  CHECK(dsp.text("mode") == "fast");
  CHECK(dsp.number("launchNanoseconds") == 500);
  CHECK(dsp.with({{"lanes", 64}}).matrixRate(Element::S8) == 64e8);
  CHECK(dsp.with({{"matrixFlopsPerSecond.s8", 1e9}}).matrixRate(Element::S8) == 1e9);
  CHECK(Target(dsp.settings(), registry).number("lanes") == 16);
  for (const Setting& bad :
       Settings{{"lanes", 12}, {"lanes", 512}, {"mode", "slow"}, {"lane", 4}}) {
    CHECK(errorOf([&] { static_cast<void>(dsp.with({bad})); }).field() == bad.key);
  }

  const TemporaryFolder folder;
  CHECK(registry.target(folder.file("a.json", R"({"base":"dsp1","lanes":2})")).number("lanes") ==
        2);
  const std::string lacking = folder.file("b.json", R"({"kind":"dsp","clockHz":1e8})");
  CHECK(errorOf([&] { static_cast<void>(registry.target(lacking)); }).field() == "lanes");
}

TEST_CASE("A bad declaration names its module, and leaves the registry as it was", "[core]") {
  const auto kindWith = [](const TargetKey& key) {
    return [=](Registry& module) { module.addKind({.name = "vpu", .keys = {key}}); };
  };
  using Action = std::function<void(Registry&)>;
  for (const auto& [action, cause] : std::vector<std::pair<Action, std::string>>{
           {addDsp, "module 'acme' has declared it"},
           {[](Registry& module) { module.addKind({.name = "GPU"}); }, "declared it already"},
           {[](Registry& module) { module.addKind({.name = "2d"}); }, "identifier"},
           {kindWith({Domain::Real, "clockHz", ""}), "every target"},
           {kindWith(TargetKey(Domain::Whole, "n", "").between(1, 4).byDefault(5)), "from 1 to 4"},
           {[](Registry& module) { module.addTarget(ipu2().settings()); }, "built-in target"},
           {[](Registry& module) { module.addTarget(module.target("dsp1").settings()); },
            "'acme'"}}) {
    Registry registry = withDsp();
    const Error error = errorOf([&, &failing = action] {
      registry.addModule("other", [&](Registry& module) {
        module.addTarget(ipu2().with({{"name", "added"}}).settings());
        failing(module);
      });
    });
    CHECK(error.code() == ErrorCode::BadDeclaration);
    CHECK(mentions(error, "module 'other'"));
    CHECK(mentions(error, cause));
    CHECK(registry.targets() == withDsp().targets());
  }
}

TEST_CASE("A view is made once for a target and its copies", "[core]") {
  struct Lanes {
    explicit Lanes(const Target& target) : count(target.number("lanes").value_or(0)) {
      target.requireKind("dsp");
    }
    double count;
  };
  Registry registry = withDsp();
  registry.add({.name = "dsp::K", .estimator = [](const Vertex&, const Lanes& lanes) {
                  return Count::floor(lanes.count);
                }});
  const Target dsp = registry.target("dsp1");
  CHECK(registry.estimate("K", {}, dsp) == Result{16, 0, RunsOn::Device});
  CHECK(&dsp.view<Lanes>() == &Target(dsp).view<Lanes>());
  CHECK(allocationsDuring([&] { static_cast<void>(registry.estimate("K", {}, dsp)); }) == 0);
  CHECK(registry.estimate("K", {}, dsp.with({{"lanes", 4}})).cycles == 4);
  CHECK(errorOf([&] { static_cast<void>(registry.estimate("K", {}, ipu2())); }).code() ==
        ErrorCode::WrongTarget);
}

TEST_CASE("An NVIDIA card's f32 rate is that of TF32", "[core]") {
  const Target h100 = Target::named("h100");
  CHECK(h100.matrixRate(Element::Tf32) == h100.gpu().matrixRate("f32"));
  CHECK_FALSE(h100.matrixRate(Element::F32));
  CHECK(Target::named("mi350").matrixRate(Element::F32) == 144.2e12);
  CHECK_FALSE(Target::named("mi350").matrixRate(Element::Tf32));
}

TEST_CASE("A type's peak is that of the matrix units, or else of the FPUs", "[core]") {
  const Target h100 = Target::named("h100");
  CHECK(h100.peakRate(Element::Bf16) == h100.matrixRate(Element::Bf16));
  CHECK(h100.peakRate(Element::F32) == h100.number("vectorFlopsPerSecond"));
  const Target t4 = Target::named("t4");
  CHECK(t4.peakRate(Element::Bf16) == t4.number("vectorFlopsPerSecond"));
  CHECK(t4.peakRate(Element::F64) == t4.number("f64FlopsPerSecond"));
  CHECK(t4.with({{"architecture", "other"}}).peakRate(Element::F64) == 0);
  const Target mi350 = Target::named("mi350");
  CHECK(mi350.peakRate(Element::F32) == 144.2e12);
  CHECK(mi350.with({{"matrixFlopsPerSecond.f32", 1e9}}).peakRate(Element::F32) ==
        mi350.number("vectorFlopsPerSecond"));
}

TEST_CASE("A formula reads any number of a target, and runs on its device", "[core]") {
  const Target npu = Target::fromJson(kNpuFile);
  const Registry matmul = withFormula("npu::Matmul<f16>", "100 + b*m*k*ceil(n/target.extra.lanes)");
  CHECK(matmul.estimate("npu::Matmul<half>", {{"m", 2}, {"n", 65}, {"k", 3}}, npu) ==
        Result{100 + 2 * 3 * 2, 0, RunsOn::Device});
  const auto cyclesOf = [&](const std::string& formula) {
    return withFormula("K", formula).estimate("K", {}, npu).cycles;
  };
  CHECK(cyclesOf("target.matrixFlopsPerSecond.f16/target.memoryBytesPerSecond") == 10);
  CHECK(cyclesOf("sum(target.extra.banks) + 100*max(target.extra.banks)") == 814);
  CHECK(cyclesOf("length(target.extra.types) + target.extra.fused") == 3);
  CHECK(errorOf([&] { cyclesOf("target.extra.vendor"); }).field() == "extra.vendor");
  CHECK(errorOf([&] { cyclesOf("target.linkBytesPerSecond"); }).code() == ErrorCode::BadTarget);
  CHECK(errorOf([&] { cyclesOf("target.tiles"); }).code() == ErrorCode::WrongTarget);
  const Registry dsp = withFormula("K", "target.lanes", withDsp());
  CHECK(dsp.estimate("K", {}, dsp.target("dsp1")).cycles == 16);
}

TEST_CASE("An element type is named by any of its spellings", "[core]") {
  const auto [declared, typed, isSame] =
      GENERATE(table<std::string, std::string, bool>({{"f16", "half", true},
                                                      {"bf16", "BFloat16", true},
                                                      {"bfloat16", "bf16", true},
                                                      {"int8", "s8", true},
                                                      {"int4", "s4", true},
                                                      {"fp8", "e4m3", true},
                                                      {"f4", "nvfp4", true},
                                                      {"bf16", "f16", false},
                                                      {"tf32", "f32", false},
                                                      {"s8", "u8", false},
                                                      {"e4m3", "e5m2", false}}));
  CAPTURE(declared, typed);
  CHECK(withFormula("npu::K<" + declared + ">", "1", {}).contains("npu::K<" + typed + ">") ==
        isSame);
  if (const std::optional<Element> element = parseElement(declared);
      element && declared != "e4m3") {
    Registry registry;
    registry.add(VCOST_ESTIMATOR_ENTRY(
        npu, K, [](const Vertex&, const Target&, Element) { return 1; }, *element));
    CHECK(registry.contains("npu::K<" + typed + ">") == isSame);
  }
}

TEST_CASE("A short name is the user's own, or else that of the oldest module", "[core]") {
  Registry registry;
  const auto addModule = [&](const std::string& name, Generation generation) {
    registry.addModule(name, generation, [&](Registry& module) {
      module.add(
          {.name = name + "::K", .estimator = [](const Vertex&, const Target&) { return 1; }});
    });
    return registry.contains("K") ? registry.resolve("K").module() : "ambiguous";
  };
  CHECK(addModule("newer", Generation{2}) == "newer");
  CHECK(addModule("newer2", Generation{2}) == "ambiguous");
  CHECK(addModule("older", Generation{1}) == "older");
  CHECK(addModule("own", Generation{0}) == "own");

  const Registry own = withFormula("Matmul<f16>", "7*size");
  CHECK(own.estimate("Matmul<f16>", {{"size", 2}}, ipu2()).cycles == 14);
  CHECK(own.resolve("systolic::Matmul<f16>").module() == "systolic");
  CHECK(builtins().resolve("Collective<all-reduce,f32>").module() == "xla");
}

TEST_CASE("A family of many parts finds each, and every clash", "[core]") {
  constexpr unsigned kParts = 500;
  const auto part = [](const Argument& type, unsigned size, unsigned cycles) {
    return VCOST_ESTIMATOR_ENTRY(
        acme, K, [=](const Vertex&, const Target&) { return cycles; }, type, size);
  };
  Registry registry;
  for (unsigned size = 0; size != kParts; ++size) {
    registry.add(part("acme::Format::BF16", size, size));
  }
  registry.addOverride(part("bfloat16", 300, 1));
  CHECK(registry.estimate("K<bf16,499u>", {}, ipu2()).cycles == 499);
  CHECK(registry.estimate("K<format::bf16,300>", {}, ipu2()).cycles == 1);
  CHECK_FALSE(registry.contains("K<bf16,500>"));
  CHECK(errorOf([&] { registry.add(part("BFloat16", 77, 0)); }).code() ==
        ErrorCode::DuplicateVertex);
}

} // namespace
} // namespace vcost::testing
