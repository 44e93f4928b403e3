#include "commands/targets.hpp"
#include "support/testing.hpp"

namespace vcost::testing {
namespace {

TEST_CASE("The built-in IPUs reach their published peaks", "[io]") {
  const auto [name, input, partials, teraflops] =
      GENERATE(table<std::string, Type, Type, double>({{"ipu1", Type::Half, Type::Float, 124.5},
                                                       {"ipu1", Type::Float, Type::Float, 31.1},
                                                       {"ipu2", Type::Half, Type::Half, 250},
                                                       {"ipu2", Type::Float, Type::Float, 62.5},
                                                       {"bow", Type::Half, Type::Half, 350},
                                                       {"ipu21", Type::Half, Type::Half, 280},
                                                       {"ipu21", Type::Quarter, Type::Half, 560},
                                                       {"ipu2", Type::Quarter, Type::Half, 0}}));
  const Target target = Target::named(name);
  const Count macs = target.ipu().tiles * target.ipu().macsPerTileCycle(input, partials);
  CHECK(2 * macs.real() * target.clockHz() / 1e12 == Approx(teraflops).epsilon(0.01));
}

TEST_CASE("The built-in GPUs reach their published peaks", "[io]") {
  const auto [name, type, teraflops] =
      GENERATE(table<std::string, std::string, double>({{"a100", "bf16", 312},
                                                        {"a100", "f64", 19.5},
                                                        {"h100", "bf16", 989},
                                                        {"h200", "f8e4m3fn", 1979},
                                                        {"b200", "f16", 2250},
                                                        {"p100", "f16", 0}}));
  CHECK(Target::named(name).gpu().matrixRate(type).value_or(0) / 1e12 ==
        Approx(teraflops).epsilon(0.02));
}

TEST_CASE("An architecture names its usual card, which is listed once", "[io]") {
  const auto [architecture, card] =
      GENERATE(table<std::string, std::string>({{"sm_60", "p100"},
                                                {"sm_70", "v100"},
                                                {"sm_75", "t4"},
                                                {"sm_80", "a100"},
                                                {"sm_86", "a6000"},
                                                {"sm_90", "h100"},
                                                {"sm_100", "b200"},
                                                {"sm_103", "b300"},
                                                {"gfx950", "mi350"}}));
  CHECK(commands::targetJson(Target::named(architecture)) ==
        commands::targetJson(Target::named(card)));
  CHECK(Target::named(card).architecture() == architecture);
  const std::string listing = commands::namedTargetsText(builtins());
  CHECK(listing.find('\n' + card + ' ') == listing.rfind('\n' + card + ' '));
  CHECK(listing.find('\n' + architecture) == std::string::npos);
}

TEST_CASE("Vector widths follow the data path unless they are set", "[io]") {
  const Target wide = ipu2().with({{"vectorWidth.i32", 1}}).with({{"dataPathWidth", 128}});
  CHECK(wide.ipu().vectorWidth(Type::Half) == Count(8));
  CHECK(wide.ipu().vectorWidth(Type::Int) == Count(1));
  CHECK(wide.with({{"vectorWidth.int", 2}}).ipu().vectorWidth(Type::Int) == Count(2));
  CHECK(ipu2().ipu().vectorWidth(Type::Half) == Count(4));
}

TEST_CASE("A card has the memory that a program can see", "[io]") {
  constexpr double kMebibyte = 1 << 20;
  const auto [name, bytes] = GENERATE(table<std::string, double>({{"t4", 15360 * kMebibyte},
                                                                  {"l4", 23034 * kMebibyte},
                                                                  {"l40s", 46068 * kMebibyte},
                                                                  {"a40", 46068 * kMebibyte},
                                                                  {"b300", 275040 * kMebibyte},
                                                                  {"a100_80", 85.1e9}}));
  CHECK(Target::named(name).number("memoryBytes") == bytes);
}

TEST_CASE("Peak rates follow the clock and the SMs unless they are set", "[io]") {
  const Target h100 = Target::named("h100");
  const double peak = h100.peakRate(Element::F16);
  CHECK(h100.with({{"sms", 66}}).peakRate(Element::F16) == peak / 2);
  CHECK(h100.with({{"sms", 66}, {"clockHz", 0.99e9}}).peakRate(Element::Bf16) == peak / 4);
  CHECK(h100.with({{"sms", 66}}).with({{"sms", 132}}).peakRate(Element::F16) == peak);
  const Target stated =
      Target::fromJson(R"({"base":"h100","matrixFlopsPerSecond":{"half":7e14},"sms":66})");
  CHECK(stated.peakRate(Element::F16) == 7e14);
  CHECK(stated.peakRate(Element::Tf32) == h100.peakRate(Element::Tf32) / 2);
  CHECK(Target::fromJson(commands::targetJson(stated)).peakRate(Element::Bf16) == peak / 2);
  const Target npu =
      Target::fromJson(R"({"kind":"npu","clockHz":1e9,"matrixFlopsPerSecond.s8":1e12})");
  CHECK(npu.with({{"clockHz", 2e9}}).peakRate(Element::S8) == 2e12);
}

TEST_CASE("A changed target is the one that its keys describe from nothing", "[io]") {
  const Settings changes = GENERATE(values<Settings>(
      {{{"clockHz", 1.1e9}},
       {{"extra.b", 1}, {"clockHz", 2e9}, {"extra.a", "x"}, {"extra.b", 2}, {"linkDevices", 2}}}));
  for (const std::string& name : Target::builtinNames()) {
    const Target changed = Target::named(name).with(changes);
    CHECK(commands::targetJson(changed) == commands::targetJson(Target(changed.settings())));
    CHECK(changed.setting(changes.back().key)->number == changes.back().number);
  }
  CHECK(ipu2().with({{"assumeInterleavedMemory", 1}}).setting("assumeInterleavedMemory")->kind ==
        Setting::Kind::Boolean);
}

TEST_CASE("An unknown or absurd key is named", "[io]") {
  const Setting bad = GENERATE(values<Setting>({{"workerContext", 8},
                                                {"workerContexts", 0},
                                                {"workerContexts", 2.5},
                                                {"tiles", -1},
                                                {"tiles", "many"},
                                                {"tiles", true},
                                                {"dataPathWidth", 100},
                                                {"clockHz", 1.33},
                                                {"vectorWidth.half", 0},
                                                {"vectorWidth.hal", 4},
                                                {"assumeInterleavedMemory", 2},
                                                {"extra.x", "\x1b"},
                                                {"extra", 1},
                                                {"name", ""},
                                                {"name", "caf\xe9"},
                                                {"name", std::string(123, 'a')},
                                                {"extra.caf\xe9", 1},
                                                {"kind", "tpu"}}));
  const Error error = errorOf([&] { static_cast<void>(ipu2().with({bad})); });
  CHECK(error.code() == ErrorCode::BadTarget);
  CHECK(error.field() == bad.key);
}

TEST_CASE("A target is named after its file, in UTF-8", "[io]") {
  const TemporaryFolder folder;
  CHECK(Target::fromFile(folder.file("caf\xe9.json", R"({"base":"bow"})")).name() == "caf\ufffd");
}

TEST_CASE("A target file builds on a name or on a file beside it", "[io]") {
  const TemporaryFolder folder;
  static_cast<void>(
      folder.file("wide.json", R"({"base":"bow","workerContexts":8,"extra":{"x":0.5}})"));
  const Target target = Target::fromFile(
      folder.file("mine.json", "\xef\xbb\xbf{\"base\":\"wide.json\",\r\n\"tiles\":1e2}"));
  CHECK(target.name() == "mine");
  CHECK(target.clockHz() == 1.85e9);
  CHECK(target.ipu().workerContexts == Count(8));
  CHECK(target.ipu().tiles == Count(100));
  CHECK(target.extra("x") == 0.5);
  CHECK_FALSE(target.extra("y").has_value());
  CHECK(commands::targetJson(Target::fromJson(commands::targetJson(target))) ==
        commands::targetJson(target));
}

TEST_CASE("A bad target file is named, with the cause", "[io]") {
  const auto [contents, cause] =
      GENERATE(table<std::string, std::string>({{R"({"base":"bad.json"})", "leads back"},
                                                {R"({"base":"ipu3"})", "did you mean"},
                                                {R"({"base":"ipu2","version":2})", "newer vcost"},
                                                {R"({"base":"ipu2","tiles":1,"tiles":2})", "twice"},
                                                {R"({"tiles":4})", "is missing"},
                                                {R"({"sms":4})", "'kind' is missing"},
                                                {R"({"sms":4})", R"("kind": "gpu")"},
                                                {R"({"tile":4})", R"(without "kind" is an IPU)"},
                                                {"[]", "must be an object"},
                                                {"", "empty"}}));
  const TemporaryFolder folder;
  const std::string path = folder.file("bad.json", contents);
  const Error error = errorOf([&] { static_cast<void>(Target::fromFile(path)); });
  CHECK(mentions(error, "bad.json: "));
  CHECK(mentions(error, cause));
}

} // namespace
} // namespace vcost::testing
