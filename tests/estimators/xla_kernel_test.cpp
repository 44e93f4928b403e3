// The kernels are those of XLA's gpu_performance_model_test.cc. The expected times were worked out
// separately from its formulas, and lie within the tolerances of those tests.

#include "io/query.hpp"
#include "support/testing.hpp"
#include "vcost/modules/xla.hpp"
#include "xla/device_keys.hpp"
#include "xla/op_table.hpp"

#include <algorithm>
#include <map>

namespace vcost::testing {
namespace {

/// The device of XLA's tests.
Target slowA6000() { return Target::named("a6000").with({{"clockHz", 1.41e9}}); }

struct KernelTerms {
  Result result;
  Explanation explanation;

  KernelTerms(std::string_view vertex, const Fields& fields, const Target& target = slowA6000()) {
    result = builtins().estimate(vertex, fields, target, &explanation);
  }

  [[nodiscard]] double microseconds(std::string_view term = "with launch") const {
    const auto found =
        std::find_if(explanation.breakdown.begin(), explanation.breakdown.end(),
                     [&](const Explanation::Part& part) { return part.name == term; });
    REQUIRE(found != explanation.breakdown.end());
    return found->amount * 1e6;
  }
  [[nodiscard]] bool notes(std::string_view text) const {
    return std::find(explanation.notes.begin(), explanation.notes.end(), text) !=
           explanation.notes.end();
  }
  [[nodiscard]] bool warnsOf(std::string_view text) const {
    return std::any_of(
        explanation.warnings.begin(), explanation.warnings.end(),
        [&](const std::string& warning) { return warning.find(text) != std::string::npos; });
  }
};

double kernelMicroseconds(const Fields& fields) {
  return KernelTerms("xla::Kernel", fields).microseconds();
}

std::vector<std::uint64_t> byteList(std::initializer_list<std::uint64_t> each) { return each; }

TEST_CASE("A large write takes XLA's time", "[estimators]") {
  CHECK(kernelMicroseconds({{"flops", 0}, {"outputBytes", 40'000'000}, {"elements", 10'000'000}}) ==
        Approx(53.08).margin(0.01));
}

TEST_CASE("A small addition takes XLA's time", "[estimators]") {
  const KernelTerms add("xla::Elementwise<add,f32>", {{"elements", 1000}});
  CHECK(add.microseconds() == Approx(1.03).margin(0.01));
  CHECK((add.microseconds() - add.microseconds("launch")) * 1410 == Approx(38.4).margin(0.1));
  CHECK(add.result.cycles == 38);
  CHECK(add.notes("launched as 8 x 128 threads"));
  CHECK(add.notes("limited by memory, but the launch takes longer still"));
}

TEST_CASE("A large addition takes XLA's time", "[estimators]") {
  const KernelTerms add("xla::Elementwise<add,f32>", {{"elements", 10'000'000}});
  CHECK(static_cast<double>(add.result.cycles) == Approx(220284).margin(100));
  CHECK(add.microseconds() == Approx(157.28).margin(0.01));
  CHECK(add.microseconds("read") + add.microseconds("write") == Approx(156.23).margin(0.01));
  CHECK(add.microseconds("compute") == Approx(0.989).margin(0.001));
  CHECK(add.notes("launched as 19532 x 128 threads"));
}

TEST_CASE("A broadcast operand is read again from the cache that it fits", "[estimators]") {
  const auto [bytes, expected] =
      GENERATE(table<std::uint64_t, double>({{40'000, 107.86}, {4'000'000, 129.16}}));
  CHECK(kernelMicroseconds({{"flops", 30'000'000},
                            {"operandBytes", byteList({40'000'000, bytes})},
                            {"accessedBytes", byteList({40'000'000, 40'000'000})},
                            {"outputBytes", 40'000'000},
                            {"elements", 10'000'000}}) == Approx(expected).margin(0.01));
}

TEST_CASE("Fusing a transpose into a reduction is slow", "[estimators]") {
  constexpr std::uint64_t kResults = std::uint64_t{1500} * 32;
  constexpr std::uint64_t kInputs = kResults * 128;
  const auto reduction = [&](std::uint64_t coalesced) {
    return kernelMicroseconds({{"flops", 3 * (kInputs - kResults)},
                               {"operandBytes", byteList({4 * kInputs, 4})},
                               {"accessedBytes", byteList({4 * kInputs, 4 * kResults})},
                               {"coalesced", byteList({coalesced, 1})},
                               {"outputBytes", 4 * kResults}});
  };
  const double transpose = kernelMicroseconds(
      {{"flops", 0}, {"operandBytes", byteList({4 * kInputs})}, {"outputBytes", 4 * kInputs}});
  CHECK(transpose + reduction(1) == Approx(98.28).margin(0.02));
  CHECK(reduction(0) == Approx(513.23).margin(0.02));
}

TEST_CASE("A fusion with two outputs hides its reduction behind its compute", "[estimators]") {
  constexpr std::uint64_t kRows = std::uint64_t{4} * 28672;
  constexpr std::uint64_t kInputs = kRows * 28672;
  constexpr std::uint64_t kSums = kInputs / 224;
  constexpr std::uint64_t kSumFlops = 3 * (kInputs - kSums);
  std::uint64_t perElement = 0;
  for (const char* op :
       {"Op<power,f32>", "Op<subtract,f32>", "Op<select,f32>", "Op<compare,pred>"}) {
    perElement += builtins().estimate(op, {}, slowA6000()).cycles;
  }
  const auto producer = [&](std::uint64_t moreFlops, std::uint64_t moreResults) {
    return kernelMicroseconds({{"flops", perElement * kInputs + moreFlops},
                               {"operandBytes", byteList({4 * kInputs, 4 * kRows})},
                               {"accessedBytes", byteList({4 * kInputs, 4 * kInputs})},
                               {"outputBytes", 4 * (kInputs + moreResults)}});
  };
  const double sum = kernelMicroseconds({{"flops", kSumFlops},
                                         {"operandBytes", byteList({4 * kInputs})},
                                         {"outputBytes", 4 * kSums}});
  CHECK((producer(0, 0) + sum) / 1000 == Approx(120.57).margin(0.02));
  CHECK(producer(kSumFlops, kSums) / 1000 == Approx(103.68).margin(0.02));
}

TEST_CASE("The launch shape sets the rate of compute", "[estimators]") {
  const Target h100 = Target::named("h100");
  const auto flopsPerNs = [&](Fields fields) {
    fields.insert(fields.end(), {{"flops", 1'000'000'000}, {"outputBytes", 0}});
    const KernelTerms kernel("xla::Kernel", fields, h100);
    CHECK(kernel.notes("limited by compute"));
    return 1e6 / kernel.microseconds("compute");
  };
  CHECK(flopsPerNs({}) == Approx(66908).margin(1));
  CHECK(flopsPerNs({{"blocks", 2}, {"threadsPerBlock", 32}}) == Approx(253).margin(0.01));
  CHECK(KernelTerms("Elementwise<negate,f32>", {{"elements", 16384}}, h100)
            .notes("launched as 128 x 128 threads"));
}

TEST_CASE("An elementwise kernel moves the bytes of its opcode's operands", "[estimators]") {
  const auto [vertex, read, written] =
      GENERATE(table<std::string, double, double>({{"Elementwise<compare,f32>", 8, 1},
                                                   {"Elementwise<select,half>", 5, 2},
                                                   {"Elementwise<convert,bf16>", 4, 2},
                                                   {"Elementwise<real,f32>", 8, 4},
                                                   {"Elementwise<complex,c64>", 8, 8},
                                                   {"Elementwise<add,s4>", 1, 0.5}}));
  // A million elements at a byte a microsecond each.
  const KernelTerms kernel(vertex, {{"elements", 1'000'000}},
                           slowA6000().with({{"memoryBytesPerSecond", 1e12}}));
  CHECK(kernel.microseconds("read") == Approx(read));
  CHECK(kernel.microseconds("write") == Approx(written));
}

TEST_CASE("A kernel's lists must agree in length", "[estimators]") {
  const std::string field = GENERATE("accessedBytes", "coalesced");
  const Fields fields{
      {"flops", 1}, {"outputBytes", 4}, {"operandBytes", byteList({4, 4})}, {field, byteList({1})}};
  CHECK(errorOf("xla::Kernel", fields, slowA6000()).field() == field);
}

TEST_CASE("The built-in op table has XLA's rows", "[estimators]") {
  using CountAndSum = std::pair<std::uint64_t, std::uint64_t>;
  std::map<std::string, CountAndSum> found;
  for (const xla::OpRow& row : xla::builtinOpRows()) {
    const Result result = builtins().estimate("xla::Op<" + row.opcode + ',' + row.type + '>', {},
                                              Target::named(row.device));
    REQUIRE(result.fidelity == Fidelity::Measured);
    ++found[row.device].first;
    found[row.device].second += result.cycles;
  }
  const std::map<std::string, CountAndSum> published{
      {"sm_60", {110, 152043}}, {"sm_70", {104, 112026}}, {"sm_75", {84, 209798}},
      {"sm_80", {42, 77448}},   {"sm_86", {80, 206760}},  {"sm_90", {102, 105997}}};
  CHECK(found == published);
}

TEST_CASE("A gap in the op table gives XLA's number and says so", "[estimators]") {
  const KernelTerms noRow("xla::Op<tanh,bf16>", {}, Target::named("h100"));
  CHECK(noRow.result.cycles == 3);
  CHECK(noRow.result.fidelity == Fidelity::Placeholder);
  CHECK(noRow.warnsOf("has no tanh of bf16"));

  const Target b200 = Target::named("b200");
  const KernelTerms noDevice("xla::Op<power,float>", {}, b200);
  CHECK(noDevice.result.cycles == 925);
  CHECK(noDevice.result.fidelity == Fidelity::Rough);
  CHECK(noDevice.warnsOf("hlo_op_profiles_data.h"));

  const Fields some{{"elements", 64}};
  CHECK(KernelTerms("Elementwise<tanh,bf16>", some).result.fidelity == Fidelity::Placeholder);
  CHECK(KernelTerms("Elementwise<add,bf16>", some).result.fidelity == Fidelity::Rough);
  io::Query borrowing;
  borrowing.vertex = "Elementwise<tanh,f32>";
  borrowing.fields = some;
  borrowing.target = &b200;
  CHECK(io::answer(builtins(), borrowing, true).warnings.size() == 1);
}

TEST_CASE("Loaded op rows override older ones, and the card's come first", "[estimators]") {
  const xla::OpTable table(
      std::make_shared<const xla::Tables>(xla::Tables{.ops = {{"sm_90", "divide", "s8", 1},
                                                              {"sm_90", "divide", "s8", 2},
                                                              {"sm_100", "divide", "s8", 5},
                                                              {"sm_100_GB200", "divide", "s8", 7}},
                                                      .dots = {},
                                                      .collectives = {}}));
  const auto cycles = [&](const Target& target, std::string_view opcode) {
    return table.find(target, opcode, xla::ElementType::S8).cycles;
  };
  const Target b200 = Target::named("b200");
  CHECK(cycles(Target::named("h100"), "divide") == Count(2));
  CHECK(cycles(Target::named("h100"), "power") == Count(122));
  CHECK(cycles(b200, "divide") == Count(5));
  CHECK(cycles(b200.with({{"card", "GB200"}}), "divide") == Count(7));
  CHECK(cycles(b200, "power") == Count(3));
}

TEST_CASE("A derived target keeps its card's keys", "[estimators]") {
  const Target mine = Target::fromJson(R"({"base":"sm_100","name":"mine"})");
  const xla::DeviceKeys keys(mine);
  CHECK(std::vector(keys.begin(), keys.end()) ==
        std::vector<std::string_view>{"sm_100_B200", "sm_100", "sm_100_GB200"});
}

TEST_CASE("A target from a device description keeps its card when renamed", "[estimators]") {
  const TemporaryFolder folder;
  const Target described = xla::loadDeviceDescription(folder.file("card.txtpb", R"(
    gpu_device_info {
      core_count: 4 fpus_per_core: 8 clock_rate_ghz: 1 memory_bandwidth: 1000000000
      l2_cache_size: 4096 cuda_compute_capability { major: 10 } name: "Made-up GB200"
    })"));
  const Target mine = described.with({{"name", "mine"}});
  const xla::DeviceKeys keys(mine);
  CHECK(*keys.begin() == "sm_100_GB200");
}

TEST_CASE("Op names are XLA's, and a misspelt one is answered with the nearest", "[estimators]") {
  CHECK(builtins().resolve("op<ABS, half>").name() == "xla::Op<abs,f16>");
  CHECK(mentions(errorOf("xla::Op<tanhh,f8e5m2>", {}), "did you mean tanh"));
  CHECK(mentions(errorOf("xla::Elementwise<abs,bf17>", {}), "did you mean bf16"));
}

TEST_CASE("A vertex on the wrong kind of target is an error", "[estimators]") {
  CHECK(errorOf("xla::Op<add,f32>", {}).code() == ErrorCode::WrongTarget);
  CHECK(errorOf("xla::Elementwise<add,f32>", {{"elements", 8}}).code() == ErrorCode::WrongTarget);
  CHECK(errorOf("xla::Kernel", {{"flops", 8}, {"outputBytes", 8}}).code() ==
        ErrorCode::WrongTarget);
  CHECK(errorOf("NonLinearity1D<half,SWISH>", {{"data", 8}}, slowA6000()).code() ==
        ErrorCode::WrongTarget);
}

TEST_CASE("A kernel query allocates nothing", "[estimators]") {
  const auto loop = builtins().bind("Elementwise<exponential-minus-one,f32>", Target::named("b200"),
                                    {"elements"});
  const auto kernel = builtins().bind("xla::Kernel", slowA6000(), {"flops"},
                                      {{"operandBytes", byteList({8, 8})}, {"outputBytes", 8}});
  static_cast<void>(loop(1)); // The first indexes the table.
  std::uint64_t cycles = 0;
  CHECK(allocationsDuring([&] { cycles = loop(4096).cycles + kernel(4096).cycles; }) == 0);
  CHECK(cycles > 0);
}

} // namespace
} // namespace vcost::testing
