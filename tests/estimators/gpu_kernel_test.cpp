#include "support/testing.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <random>

namespace vcost::testing {
namespace {

using Extents = std::vector<std::uint64_t>;

double microseconds(std::string_view vertex, const Fields& fields, std::string_view card = "h100") {
  const Target target = Target::named(card);
  return builtins().estimate(vertex, fields, target).seconds(target) * 1e6;
}

Fields plus(Fields fields, const Fields& more) {
  fields.insert(fields.end(), more.begin(), more.end());
  return fields;
}

/// All the warnings of a query, which must be rough exactly if there are any.
std::string warningsOf(std::string_view vertex, const Fields& fields, const Target& target) {
  Explanation explanation;
  const Result result = builtins().estimate(vertex, fields, target, &explanation);
  CHECK(result.fidelity == (explanation.warnings.empty() ? Fidelity::Fitted : Fidelity::Rough));
  CHECK(result.doubtful == !explanation.warnings.empty());
  std::string all;
  for (const std::string& warning : explanation.warnings) {
    all += warning + '\n';
  }
  return all;
}

std::vector<Target> builtinGpus() {
  std::vector<Target> cards;
  for (const std::string& name : Target::builtinNames()) {
    if (const Target card = Target::named(name); card.isGpu() && card.name() == name) {
      cards.push_back(card);
    }
  }
  return cards;
}

const Fields kSquare{{"m", 4096}, {"n", 4096}, {"k", 4096}};
const Fields kVector{{"m", 1}, {"n", 16384}, {"k", 8192}};
const Fields kLongDecode{{"batch", 32},  {"queries", 1},    {"keys", 32768}, {"heads", 32},
                         {"kvHeads", 8}, {"headSize", 128}, {"causal", true}};
const Fields kResNetLayer{{"batch", 256},
                          {"field", Extents{28, 28}},
                          {"kernel", Extents{3}},
                          {"paddingLower", Extents{1}},
                          {"paddingUpper", Extents{1}},
                          {"inChannels", 128},
                          {"outChannels", 128}};

TEST_CASE("A card is fitted only where it was timed, and else names its lender", "[estimators]") {
  using Catch::Matchers::Contains;
  const Target h100 = Target::named("h100");
  const auto matmulOn = [](const Target& card) {
    return warningsOf("gpu::Matmul<half>", kSquare, card);
  };
  CHECK(matmulOn(h100).empty());
  CHECK(matmulOn(Target::named("sm_90")).empty());
  CHECK(matmulOn(Target::named("gb200")).empty());
  CHECK(matmulOn(h100.with({{"name", "mine"}, {"memoryBytes", 1e9}})).empty());
  const auto lenderOf = [](std::string_view vertex, const Target& card) {
    CHECK_THAT(warningsOf(vertex, kSquare, card), Contains("borrows"));
    Explanation explanation;
    static_cast<void>(builtins().estimate(vertex, kSquare, card, &explanation));
    return explanation.tunables.at(0).borrowedFrom;
  };
  CHECK(lenderOf("gpu::Matmul<f16>", Target::named("rtx5090")) == "rtxpro6000");
  CHECK(lenderOf("gpu::Matmul<f16>", Target::named("a40")) == "a100_80");
  CHECK(lenderOf("gpu::Matmul<f16>", h100.with({{"calibration.leaveOut", true}})) == "h200");
  CHECK(lenderOf("gpu::Matmul<f32>", Target::named("v100")) == "a100_pcie");
  CHECK(lenderOf("gpu::Matmul<f16>", h100.with({{"sms", 100}})) == "h100");
  CHECK_THAT(matmulOn(h100.with({{"calibration.matmul16.rate", 0.5}})), Contains("by hand"));
  // Sets from several lenders are one cause.
  const Target mi350 = Target::named("mi350");
  CHECK(warningsOf("gpu::Conv<f16>", kResNetLayer, mi350) == matmulOn(mi350));
  CHECK(warningsOf("gpu::Attention<bf16>", kLongDecode, mi350) == matmulOn(mi350));
  CHECK(lenderOf("gpu::Matmul<f16>", mi350) == "mi355x");
  CHECK(lenderOf("gpu::Matmul<f8>", Target::named("mi325x")) == "mi300x");
  CHECK(lenderOf("gpu::Matmul<int8>", h100) == "h200");
  CHECK_THAT(warningsOf("gpu::Matmul<int8>", kSquare, Target::named("b200")),
             Contains("matmul16 numbers stand in"));
  const Target h200 = Target::named("h200");
  CHECK(warningsOf("gpu::Matmul<f16>", plus(kSquare, {{"weightBits", 4}}), h200).empty());
  CHECK_THAT(warningsOf("gpu::Matmul<f16>", plus(kSquare, {{"weightBits", 2}}), h200),
             Contains("narrower"));
  const Fields unaligned{{"m", 64}, {"n", 50257}, {"k", 768}};
  CHECK(warningsOf("gpu::Matmul<f16>", unaligned, h100).empty());
  CHECK_THAT(warningsOf("gpu::Matmul<f16>", unaligned, Target::named("t4")), Contains("16 bytes"));
  CHECK(warningsOf("gpu::Matmul<tf32>", kSquare, Target::named("a100")).empty());
  CHECK(lenderOf("gpu::Matmul<tf32>", Target::named("a100_80")) == "a100");
  CHECK_THAT(warningsOf("gpu::Matmul<tf32>", kSquare, h100), Contains("matmul16 numbers stand in"));
  CHECK_THAT(warningsOf("gpu::Conv<f32>", kResNetLayer, Target::named("t4")), Contains("set-up"));
  CHECK(warningsOf("gpu::Attention<bf16>", plus(kLongDecode, {{"window", 4096}}), h100).empty());
  CHECK_THAT(warningsOf("gpu::Attention<bf16>", plus(kLongDecode, {{"cacheBits", 4}}), h100),
             Contains("8 bits"));
}

TEST_CASE("Bad GPU queries name their cause", "[estimators]") {
  const Target h100 = Target::named("h100");
  const auto blamed = [&](std::string_view vertex, const Fields& fields) {
    return errorOf(vertex, fields, h100).field();
  };
  const Fields heads{{"queries", 8}, {"heads", 12}, {"headSize", 64}};
  CHECK(blamed("gpu::Attention<f16>", plus(heads, {{"keys", 8}, {"kvHeads", 8}})) == "heads");
  CHECK(blamed("gpu::Attention<f16>", plus(heads, {{"keys", 4}, {"causal", true}})) == "keys");
  CHECK(blamed("gpu::Conv<f16>", plus(kResNetLayer, {{"groups", 3}})) == "inChannels");
  CHECK(blamed("gpu::Conv<f16>", plus(kResNetLayer, {{"stride", Extents{1, 1, 1}}})) == "stride");
  CHECK(blamed("gpu::Conv<f16>", plus(kResNetLayer, {{"dilation", Extents{15}}})) == "kernel");
  CHECK(mentions(errorOf("gpu::Matmul<fp8>", kSquare, Target::named("a100")), "not multiply f8"));
  CHECK(errorOf("gpu::Matmul<f16>", kSquare).code() == ErrorCode::WrongTarget);
  for (const Setting& bad : Settings{{"calibration.matmul16.rate", 1.5},
                                     {"calibration.matmul16.rate", "fast"},
                                     {"calibration.matmul16.rat", 0.5},
                                     {"calibration.matmul6.rate", 0.5},
                                     {"calibration.leaveOut", 3}}) {
    CHECK(errorOf("gpu::Matmul<f16>", kSquare, h100.with({bad})).field() == bad.key);
  }
}

TEST_CASE("GPU kernels count the flops of their work", "[estimators]") {
  const auto flops = [](std::string_view vertex, const Fields& fields) {
    return builtins().estimate(vertex, fields, Target::named("h100")).flops;
  };
  CHECK(flops("gpu::Conv<f16>", kResNetLayer) == 2ULL * 256 * 28 * 28 * 9 * 128 * 128);
  // Each of 8 inputs meets each of 4 taps.
  CHECK(flops("gpu::Conv<f16>", {{"field", Extents{8}},
                                 {"kernel", Extents{4}},
                                 {"inputDilation", Extents{2}},
                                 {"paddingLower", Extents{3}},
                                 {"paddingUpper", Extents{3}},
                                 {"inChannels", 1},
                                 {"outChannels", 1}}) == 2 * 8 * 4);
  // Three queries see 3, 4 and 5 keys, or through a window 3, 4 and 4.
  const Fields chunk{{"queries", 3}, {"keys", 5}, {"heads", 1}, {"headSize", 8}, {"causal", true}};
  CHECK(flops("gpu::Attention<f16>", chunk) == 2 * 12 * (8 + 8));
  CHECK(flops("gpu::Attention<f16>", plus(chunk, {{"window", 4}, {"valueSize", 2}})) ==
        2 * 11 * (8 + 2));
}

TEST_CASE("A GPU kernel follows the bytes that it moves", "[estimators]") {
  const auto over = [](std::string_view vertex, const Fields& fields, const Fields& more) {
    return microseconds(vertex, plus(fields, more)) / microseconds(vertex, fields);
  };
  CHECK(over("gpu::Matmul<f16>", kVector, {{"weightBits", 4}}) == Approx(0.3).margin(0.1));
  // On Hopper, large products of narrow weights were timed at 750 to 900 TFLOP/s, as wide ones are.
  CHECK(over("gpu::Matmul<f16>", kSquare, {{"weightBits", 4}}) == Approx(1).margin(0.1));
  CHECK(over("gpu::Matmul<f16>", kVector, {{"extraBytes", 2 * 16384 * 8192}}) ==
        Approx(1.9).margin(0.1));
  CHECK(over("gpu::Matmul<f8>", kSquare, {{"inputBits", 8}}) < 0.9);
  CHECK(over("gpu::Matmul<s8>", kSquare, {{"inputBits", 16}}) > 1.1);
  CHECK(over("gpu::Attention<bf16>", kLongDecode, {{"cacheBits", 8}}) == Approx(0.55).margin(0.1));
  CHECK(over("gpu::Attention<bf16>", kLongDecode, {{"window", 4096}}) == Approx(0.14).margin(0.02));
  CHECK(over("gpu::Attention<bf16>", kLongDecode, {{"writesCache", false}}) < 1);
  CHECK(over("gpu::Map<relu,f32>", {{"elements", 1 << 28}}, {{"bytes", 1ULL << 32}}) ==
        Approx(2).margin(0.02));
  const Fields small{{"m", 1}, {"n", 2048}, {"k", 2048}};
  CHECK(microseconds("gpu::Matmul<f16>", plus(small, {{"coldWeights", true}}), "l40s") >
        1.2 * microseconds("gpu::Matmul<f16>", small, "l40s"));

  // A depthwise layer reads and writes 103 MB, which take 31 us at the peak.
  CHECK(microseconds("gpu::Conv<f16>", plus(kResNetLayer, {{"groups", 128}})) ==
        Approx(55).margin(24));
}

TEST_CASE("Fused arithmetic takes the time of the units that run it", "[estimators]") {
  // An H100 has 132 SMs at 1.98 GHz, each with 128 FPUs and 8 functions in a cycle.
  constexpr std::uint64_t kMillisecondOfSms = 132ULL * 1'980'000;
  const Fields rows{{"rows", 1024}, {"columns", 64}};
  for (const Fields& fused : {Fields{{"extraFlops", 10 * kMillisecondOfSms * 128}},
                              Fields{{"extraFunctions", 10 * kMillisecondOfSms * 8}}}) {
    const auto tenMilliseconds = Approx(10'000).epsilon(0.01);
    CHECK(microseconds("gpu::Map<add,f16>", plus({{"elements", 4096}}, fused)) == tenMilliseconds);
    CHECK(microseconds("gpu::Rows<softmax,f16>", plus(rows, fused)) == tenMilliseconds);
    CHECK(microseconds("gpu::Rows<reduce,f16>", plus(rows, fused)) == tenMilliseconds);
    CHECK(microseconds("gpu::Matmul<f16>", plus(kSquare, fused)) == tenMilliseconds);
    CHECK(microseconds("gpu::Conv<f16>", plus(kResNetLayer, fused)) == tenMilliseconds);
  }
  CHECK(microseconds("gpu::Matmul<f16>", plus(kSquare, {{"extraFlops", 4 * 4096 * 4096}})) <
        1.01 * microseconds("gpu::Matmul<f16>", kSquare));
}

TEST_CASE("Wide operands and biases are read whole", "[estimators]") {
  constexpr double kBytesPerMicrosecond = 3.36e6; // Just above an H100's peak.
  CHECK(microseconds("gpu::Matmul<f16>", plus(kVector, {{"weightBits", 32}})) >
        4.0 * 16384 * 8192 / kBytesPerMicrosecond);
  const Fields tall{{"m", 1 << 20}, {"n", 16}, {"k", 256}, {"inputBits", 32}};
  for (const std::string_view vertex : {"gpu::Matmul<f16>", "gpu::Matmul<f8>"}) {
    CHECK(microseconds(vertex, tall) > 4.0 * (1 << 20) * 256 / kBytesPerMicrosecond);
  }
  CHECK(microseconds("gpu::Attention<bf16>", plus(kLongDecode, {{"cacheBits", 32}})) >
        4.0 * 32 * 32768 * 8 * 256 / kBytesPerMicrosecond);
  for (const std::uint64_t queries : {1U, 512U}) {
    const Fields biased{{"queries", queries},
                        {"keys", 512},
                        {"heads", 8},
                        {"headSize", 64},
                        {"extraBytes", 1 << 30}};
    CHECK(microseconds("gpu::Attention<bf16>", biased) > (1 << 30) / kBytesPerMicrosecond);
  }
}

TEST_CASE("An unaligned matmul is slower, the narrower its loads are", "[estimators]") {
  // With memory and arithmetic out of the way, only the loads of 16, 4 or 2 bytes count.
  const Target starved = Target::named("h100").with(
      {{"calibration.matmul16.feedBytesPerCycle", 4}, {"calibration.matmul16.throttling", 0.005}});
  const auto seconds = [&](std::uint64_t m, std::uint64_t k) {
    return builtins()
        .estimate("gpu::Matmul<f16>", {{"m", m}, {"n", 8192}, {"k", k}}, starved)
        .seconds(starved);
  };
  CHECK(seconds(8192, 8194) / seconds(8192, 8192) == Approx(16.0 / 4).epsilon(0.02));
  CHECK(seconds(8192, 8193) / seconds(8192, 8192) == Approx(16.0 / 2).epsilon(0.02));
  CHECK(seconds(1, 8193) / seconds(1, 8192) == Approx(1).epsilon(0.02));
}

TEST_CASE("A transposed input is aligned by m, and not by k", "[estimators]") {
  const auto transposed = [](std::uint64_t m, std::uint64_t k) {
    return microseconds("gpu::Matmul<f16>",
                        {{"m", m}, {"n", 4096}, {"k", k}, {"transposed", true}});
  };
  CHECK(transposed(4096, 4095) == Approx(microseconds("gpu::Matmul<f16>", kSquare)).epsilon(0.01));
  CHECK(transposed(4095, 4096) > 2 * transposed(4096, 4096));
}

TEST_CASE("Short rows share a warp", "[estimators]") {
  // A trace of TimeSformer that AMD's TraceLens publishes has this kernel at 7.7 us.
  CHECK(microseconds("gpu::Rows<softmax,bf16>", {{"rows", 301056}, {"columns", 8}}) ==
        Approx(7.7).epsilon(0.5));
}

TEST_CASE("Element-wise work in f64 runs at that type's rate", "[estimators]") {
  // An L4 does 0.24 multiply-adds of f64 in a picosecond, and 64 times as many of f32.
  const Fields fused{{"elements", 4096}, {"extraFlops", 2'400'000'000}};
  CHECK(microseconds("gpu::Map<add,f64>", fused, "l4") == Approx(10'000).epsilon(0.05));
}

TEST_CASE("A convolution of an image pays for 32 channels", "[estimators]") {
  const Fields patches{{"batch", 128},          {"field", Extents{224, 224}},
                       {"kernel", Extents{16}}, {"stride", Extents{16}},
                       {"inChannels", 3},       {"outChannels", 768}};
  constexpr double kPaddedFlops = 2.0 * 128 * 14 * 14 * 768 * (16 * 16 * 32);
  constexpr double kFlopsPerMicrosecond = 312e6; // An A100's peak.
  const double atPeak = kPaddedFlops / kFlopsPerMicrosecond;
  CHECK(microseconds("gpu::Conv<f16>", patches, "a100") ==
        Approx(1.75 * atPeak).margin(0.75 * atPeak));
}

TEST_CASE("A benchmark's set-up is not lent to another card", "[estimators]") {
  const Fields small{
      {"field", Extents{30, 30}}, {"kernel", Extents{3}}, {"inChannels", 64}, {"outChannels", 64}};
  const Target a100 = Target::named("a100");
  const Target without = a100.with({{"calibration.conv32.setupMicroseconds", 0.1}});
  CHECK(microseconds("gpu::Conv<f32>", small, "a100") ==
        Approx(1e6 * builtins().estimate("gpu::Conv<f32>", small, without).seconds(without)));
}

TEST_CASE("Attention grows smoothly from one query to many", "[estimators]") {
  for (const Target& card : builtinGpus()) {
    for (const std::uint64_t batch : {1U, 64U}) {
      for (const std::uint64_t kvHeads : {4U, 64U}) {
        const Fields layer{{"batch", batch},     {"keys", 4096},    {"heads", 64},
                           {"kvHeads", kvHeads}, {"headSize", 128}, {"causal", true}};
        double before =
            microseconds("gpu::Attention<f16>", plus(layer, {{"queries", 1}}), card.name());
        for (std::uint64_t queries = 2; queries != 300; ++queries) {
          const double now =
              microseconds("gpu::Attention<f16>", plus(layer, {{"queries", queries}}), card.name());
          CAPTURE(card.name(), batch, kvHeads, queries);
          // One more query at most starts a second block of rows.
          CHECK((now >= 0.99 * before && now <= 2.1 * before));
          before = now;
        }
      }
    }
  }
}

TEST_CASE("The parts of a GPU kernel add up to its cycles", "[estimators]") {
  Explanation explanation;
  const Result result =
      builtins().estimate("gpu::Matmul<bf16>", kVector, Target::named("h100"), &explanation);
  REQUIRE(explanation.breakdown.size() == 3);
  const auto& parts = explanation.breakdown;
  CHECK((parts[0].name == "launch" && parts[1].name == "compute" && parts[2].name == "memory"));
  CHECK(parts[0].amount + parts[1].amount + parts[2].amount == static_cast<double>(result.cycles));
  CHECK(std::ranges::count(explanation.notes, "limited by memory") == 1);
}

TEST_CASE("No matmul beats the roofline, and more work is not markedly quicker", "[estimators]") {
  struct Typed {
    std::string_view vertex;
    Element type;
  };
  const std::array types{Typed{"gpu::Matmul<f16>", Element::F16},
                         Typed{"gpu::Matmul<f8>", Element::F8},
                         Typed{"gpu::Matmul<s8>", Element::S8}};
  std::mt19937_64 random(Catch::rngSeed());
  for (const Target& card : builtinGpus()) {
    for (int i = 0; i != 150; ++i) {
      const auto [vertex, type] = types.at(random() % types.size());
      const std::optional<double> peak = card.matrixRate(type);
      if (!peak) {
        continue;
      }
      const auto extent = [&](unsigned bits) { return 1 + random() % (2ULL << random() % bits); };
      std::array<std::uint64_t, 4> size{random() % 2 == 0 ? 1 : extent(10), extent(14),
                                        16 * extent(10), 16 * extent(10)};
      const auto seconds = [&, name = vertex] {
        const Fields fields{{"b", size[0]}, {"m", size[1]}, {"n", size[2]}, {"k", size[3]}};
        return builtins().estimate(name, fields, card).seconds(card);
      };
      CAPTURE(card.name(), vertex, size);
      const double before = seconds();
      const auto [b, m, n, k] = size;
      CHECK(before >= static_cast<double>(2 * b * m * n * k) / *peak);
      const auto bits = static_cast<double>(b * (m * k + k * n + m * n) * bitsOf(type));
      CHECK(before >= 0.999 * bits / 8 / card.gpu().memoryBytesPerSecond.real());
      const std::size_t grown = random() % size.size();
      size.at(grown) += (grown < 2 ? 1 : 16) * extent(6);
      CHECK(seconds() >= 0.9 * before);
    }
  }
}

TEST_CASE("Doubling any size of another kernel does not make it markedly quicker", "[estimators]") {
  struct Sized {
    std::string_view vertex;
    std::vector<std::string_view> sizes;
    Fields fixed{};
  };
  const Fields field{{"field", Extents{14, 14}}, {"kernel", Extents{3}}};
  const std::vector<Sized> kernels{
      {"gpu::Attention<f16>", {"batch", "queries", "keys", "heads", "headSize"}, {{"kvHeads", 1}}},
      {"gpu::Attention<f16>", {"batch", "queries", "keys", "heads", "headSize"}},
      {"gpu::Conv<f16>", {"batch", "inChannels", "outChannels"}, field},
      {"gpu::Conv<f32>", {"batch", "inChannels", "outChannels"}, field},
      {"gpu::Map<gelu,f16>", {"elements"}},
      {"gpu::Rows<softmax,f32>", {"rows", "columns"}},
      {"gpu::Rows<reduce,f16>", {"rows", "columns"}}};
  std::mt19937_64 random(Catch::rngSeed());
  for (const Target& card : builtinGpus()) {
    for (std::size_t i = 0; i != 20 * kernels.size(); ++i) {
      const Sized& kernel = kernels[i % kernels.size()];
      const std::size_t doubled = random() % kernel.sizes.size();
      Fields small = kernel.fixed;
      Fields large = kernel.fixed;
      std::string shown;
      for (std::size_t each = 0; each != kernel.sizes.size(); ++each) {
        // Over very few keys, the timings themselves fall from one query to several.
        // Channels that do not fill a load take a slower kernel than more of them.
        const std::string_view name = kernel.sizes[each];
        const std::uint64_t ofOthers = name == "inChannels" ? 8 : 1;
        const std::uint64_t least = name == "keys" ? 64 : ofOthers;
        const std::uint64_t size = least + random() % (2ULL << random() % 11);
        small.emplace_back(kernel.sizes[each], size);
        large.emplace_back(kernel.sizes[each], each == doubled ? 2 * size : size);
        shown += std::to_string(size) + ' ';
      }
      CAPTURE(card.name(), kernel.vertex, shown, kernel.sizes[doubled]);
      CHECK(builtins().estimate(kernel.vertex, large, card).seconds(card) >=
            0.85 * builtins().estimate(kernel.vertex, small, card).seconds(card));
    }
  }
}

TEST_CASE("A bound GPU matmul allocates nothing", "[estimators]") {
  const BoundEstimator bound =
      builtins().bind("gpu::Matmul<f8>", Target::named("gb200"), {"m", "n", "k"});
  std::uint64_t cycles = bound(1, 64, 64).cycles;
  CHECK(allocationsDuring([&] { cycles += bound(777, 4095, 4096).cycles; }) == 0);
  CHECK(cycles > 0);
}

} // namespace
} // namespace vcost::testing
