#include "commands/peak.hpp"
#include "core/text.hpp"
#include "io/query.hpp"
#include "support/testing.hpp"
#include "xla/dot.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <thread>

namespace vcost::testing {
namespace {

using DotExtents = std::array<std::uint64_t, 4>;
using DotRows = std::vector<xla::DotRow>;

constexpr std::string_view kBf16Dot = "xla::Dot<bf16,bf16,bf16>";

/// An invented card: a launch of 5 us, then 800 TFLOP/s and 3 TB/s, without overlap.
double inventedDotSeconds(const DotExtents& extents) {
  const auto [b, m, n, k] = extents;
  return 5e-6 + static_cast<double>(2 * b * m * n * k) / 800e12 +
         static_cast<double>(2 * b * (m * k + k * n + m * n)) / 3e12;
}

xla::DotRow inventedDotRow(const DotExtents& extents) {
  const auto [b, m, n, k] = extents;
  return {"sm_90", "bf16", "bf16",
          "bf16",  b,      m,
          n,       k,      static_cast<double>(2 * b * m * n * k) / inventedDotSeconds(extents)};
}

DotRows inventedDotGrid() {
  DotRows rows;
  for (const std::uint64_t b : {1U, 4U}) {
    for (unsigned i = 0; i != 5 * 5 * 5; ++i) {
      rows.push_back(inventedDotRow({b, 256U << (i / 25), 256U << (i / 5 % 5), 256U << (i % 5)}));
    }
  }
  return rows;
}

/// With m, n and k from 2^least to 2^most.
DotExtents randomDotExtents(std::mt19937_64& random, unsigned least, unsigned most) {
  const auto extent = [&] {
    const std::uint64_t power = std::uint64_t{1} << (least + random() % (most - least));
    return power + random() % power;
  };
  return {1 + random() % 4, extent(), extent(), extent()};
}

DotRows scatteredDotRows(std::size_t count) {
  std::mt19937_64 random(count);
  DotRows rows(count);
  std::generate(rows.begin(), rows.end(),
                [&] { return inventedDotRow(randomDotExtents(random, 8, 12)); });
  return rows;
}

struct DotQueries {
  explicit DotQueries(DotRows rows, std::string_view card = "h100") : gpu(Target::named(card)) {
    registry.add(xla::dotFamily(std::make_shared<const xla::Tables>(
        xla::Tables{.ops = {}, .dots = std::move(rows), .collectives = {}})));
  }

  Result operator()(const DotExtents& extents, std::string_view vertex = kBf16Dot,
                    Explanation* explanation = nullptr) const {
    const auto [b, m, n, k] = extents;
    return registry.estimate(vertex, {{"b", b}, {"m", m}, {"n", n}, {"k", k}}, gpu, explanation);
  }
  [[nodiscard]] double seconds(const DotExtents& extents,
                               std::string_view vertex = kBf16Dot) const {
    return (*this)(extents, vertex).seconds(gpu);
  }
  [[nodiscard]] bool warnsOf(std::string_view text, std::string_view vertex = kBf16Dot) const {
    Explanation explanation;
    return (*this)({1, 512, 512, 512}, vertex, &explanation).fidelity == Fidelity::Rough &&
           join(explanation.warnings, "\n").find(text) != std::string::npos;
  }

  Registry registry;
  Target gpu;
};

TEST_CASE("A matmul on a row is that row's measurement", "[estimators]") {
  DotRows rows = inventedDotGrid();
  rows.push_back({"sm_90", "bf16", "bf16", "bf16", 1, 256, 512, 1024, 0, 12345});
  const DotQueries dot(rows);
  CHECK(dot({4, 1024, 512, 256}).fidelity == Fidelity::Measured);
  CHECK(dot({4, 1024, 512, 256}).flops == 1U << 30);
  CHECK(dot.seconds({4, 1024, 512, 256}) ==
        Approx(inventedDotSeconds({4, 1024, 512, 256})).epsilon(1e-4));
  CHECK(dot({1, 256, 512, 1024}).cycles == 12345); // The later row, in cycles.
  CHECK(dot({1, 256, 512, 1025}).fidelity == Fidelity::Fitted);
  CHECK(dot({1, 256, 512, 1025}).cycles == Approx(12345).epsilon(0.002));
}

TEST_CASE("A matmul between rows is fitted, whatever their pattern", "[estimators]") {
  DotRows holed = inventedDotGrid();
  std::mt19937_64 random(1);
  std::erase_if(holed, [&](const xla::DotRow& /*row*/) { return random() % 3 == 0; });
  const auto [rows, tolerance] = GENERATE_COPY(table<DotRows, double>({
      {inventedDotGrid(), 0.0002},
      {holed, 0.05},
      {scatteredDotRows(1000), 0.05},
      {scatteredDotRows(30), 0.15},
  }));
  const DotQueries dot(rows);
  for (int i = 0; i != 100; ++i) {
    const DotExtents extents = randomDotExtents(random, 8, 12);
    CAPTURE(rows.size(), extents);
    CHECK(dot.seconds(extents) == Approx(inventedDotSeconds(extents)).epsilon(tolerance));
  }
}

TEST_CASE("A matmul far from the rows keeps to launch, rate and bandwidth", "[estimators]") {
  const DotQueries dot(inventedDotGrid());
  const DotExtents extents =
      GENERATE(DotExtents{1, 1, 1, 1}, DotExtents{1, 64, 64, 64},
               DotExtents{1, 65536, 65536, 65536}, DotExtents{1, 1, 65536, 65536},
               DotExtents{1, 8, 8, 1U << 28}, DotExtents{1U << 20, 16, 16, 16});
  CAPTURE(extents);
  CHECK(dot.seconds(extents) == Approx(inventedDotSeconds(extents)).epsilon(0.3));
}

TEST_CASE("A larger matmul is never quicker, if the rows agree", "[estimators]") {
  const DotQueries dot(GENERATE(inventedDotGrid(), scatteredDotRows(1), scatteredDotRows(2),
                                scatteredDotRows(5), scatteredDotRows(200)));
  const std::string vertex =
      GENERATE(as<std::string>{}, "xla::Dot<bf16,bf16,bf16>", "xla::Dot<f64,f64,f64>");
  std::mt19937_64 random(Catch::rngSeed());
  for (int i = 0; i != 500; ++i) {
    const DotExtents smaller = randomDotExtents(random, 0, 16);
    DotExtents larger = smaller;
    std::uint64_t& extent = larger[random() % 4];
    extent += 1 + random() % extent;
    CAPTURE(smaller, larger);
    REQUIRE(dot(smaller, vertex).cycles <= dot(larger, vertex).cycles);
  }
}

TEST_CASE("A matmul borrows the rows of the nearest types, or of another card", "[estimators]") {
  DotRows rows = inventedDotGrid();
  rows.push_back({"sm_90", "f8e5m2", "f8e5m2", "bf16", 1, 512, 512, 512, 40e12});
  rows.push_back({"sm_100_GB200", "bf16", "bf16", "bf16", 1, 512, 512, 512, 40e12});
  const DotQueries dot(rows);
  CHECK(dot.warnsOf("bf16xbf16->bf16 rows stand in", "xla::Dot<half,half,half>"));
  CHECK(dot.warnsOf("f8e5m2xf8e5m2->bf16 rows stand in", "xla::Dot<s8,s8,s32>"));
  CHECK(DotQueries(rows, "b200").warnsOf("sm_100_GB200"));

  // An H100 runs f16 as it does bf16, and f32 at half the rate with twice the bytes.
  const DotExtents large{4, 4096, 4096, 4096};
  CHECK(dot(large, "xla::Dot<f16,f16,f16>").cycles == dot(large).cycles);
  CHECK(dot.seconds(large, "xla::Dot<f32,f32,f32>") ==
        Approx(2 * inventedDotSeconds(large) - 5e-6).epsilon(0.01));
  CHECK(dot.seconds({1, 8, 8, 8}, "xla::Dot<f32,f32,f32>") == Approx(5e-6).epsilon(0.2));
}

TEST_CASE("A matmul with no rows for its device takes the roofline and a launch", "[estimators]") {
  const DotQueries h100(DotRows{});
  CHECK(h100.warnsOf("default_matmul_perf_table"));
  CHECK(h100.seconds({1, 10000, 10000, 10000}) == Approx(1e-6 + 2e12 / 989.17e12));
  CHECK(h100.seconds({1, 1, 10000, 10000}) == Approx(1e-6 + 2.0004e8 / 3352.32e9).epsilon(1e-4));

  const DotQueries p100(inventedDotGrid(), "p100"); // It has no matrix units.
  CHECK(p100.warnsOf("only for sm_90"));
  CHECK(p100.seconds({1, 10000, 10000, 10000}, "xla::Dot<f32,f32,f32>") ==
        Approx(1e-6 + 2e12 / (2 * 56 * 64 * 1.4805e9)));
}

TEST_CASE("A row above the peak is kept, and what is fitted to it stops at the peak",
          "[estimators]") {
  const DotQueries dot({{"sm_90", "bf16", "bf16", "bf16", 1, 4096, 4096, 4096, 1500e12}});
  Explanation explanation;
  const Result row = dot({1, 4096, 4096, 4096}, kBf16Dot, &explanation);
  CHECK(row.seconds(dot.gpu) == Approx(0x1p37 / 1500e12).epsilon(1e-4));
  CHECK((row.fidelity == Fidelity::Measured && row.doubtful));
  CHECK(explanation.warnings.at(0).find("152% of the target's peak") != std::string::npos);

  const Result beyond = dot({1, 16384, 16384, 16384});
  CHECK(beyond.seconds(dot.gpu) == Approx(0x1p43 / 989.17e12));
  CHECK((beyond.fidelity == Fidelity::Rough && beyond.doubtful));
}

TEST_CASE("On any GPU, no modelled matmul passes the peak that it is compared with",
          "[estimators]") {
  std::mt19937_64 random(Catch::rngSeed());
  const auto between = [&](double least, double most) {
    return std::round(least * std::pow(most / least, std::uniform_real_distribution<>()(random)));
  };
  const std::array types{"f64",      "f32", "f16", "bf16", "f8e5m2",
                         "f4e2m1fn", "s8",  "u8",  "s4",   "s32"};
  DotQueries dot(GENERATE(DotRows(), scatteredDotRows(3)));
  for (int i = 0; i != 40; ++i) {
    Settings keys{{"kind", "gpu"},
                  {"architecture", "sm_90"},
                  {"l2Bytes", 1 << 20},
                  {"clockHz", between(1e8, 1e10)},
                  {"sms", between(1, 1000)},
                  {"fpusPerSm", between(1, 256)},
                  {"memoryBytesPerSecond", between(1e10, 1e15)},
                  {"launchNanoseconds", between(1, 1e4) - 1}};
    for (const std::string type : {"f64", "f32", "tf32", "f16", "bf16", "f8", "s8"}) {
      if (random() % 3 != 0) {
        keys.emplace_back("matrixFlopsPerSecond." + type, between(1e11, 1e16));
      }
    }
    dot.gpu = Target(keys);
    const std::string type = types.at(random() % types.size());
    const VertexType vertex =
        dot.registry.resolve("xla::Dot<" + join({type, type, type}, ",") + ">");
    for (int j = 0; j != 20; ++j) {
      const DotExtents extents = randomDotExtents(random, 0, 16);
      const Result result = dot(extents, vertex.name());
      CAPTURE(i, type, extents);
      if (const std::optional<commands::Peak> peak = commands::peakFor(vertex, result, dot.gpu)) {
        REQUIRE(io::flopsPerCycle(result, dot.gpu) <= peak->flopsPerCycle * (1 + 1e-12));
      } else {
        REQUIRE((type == "bf16" && result.doubtful)); // Only its own rows may beat a stand-in.
      }
    }
  }
}

TEST_CASE("A matmul in a type that the card lacks says what stands in", "[estimators]") {
  CHECK(
      DotQueries({}, "a100")
          .warnsOf("no 'matrixFlopsPerSecond.f8', so its f16 rate", "xla::Dot<f8e5m2,f8e5m2,f16>"));
  CHECK(DotQueries({}, "v100").warnsOf("no 'matrixFlopsPerSecond.bf16', so the f32 rate"));
  CHECK_FALSE(DotQueries({}, "a100").warnsOf("matrixFlopsPerSecond"));

  DotQueries bare({}, "p100");
  CHECK_FALSE(bare.warnsOf("matrixFlopsPerSecond", "xla::Dot<f32,f32,f32>"));
  bare.gpu = bare.gpu.with({{"architecture", "sm_80"}});
  CHECK(bare.warnsOf("has matrix units"));
  CHECK(bare.warnsOf("set 'matrixFlopsPerSecond.f32'", "xla::Dot<f32,f32,f32>"));
  bare.gpu = bare.gpu.with({{"architecture", "other"}});
  CHECK(bare.warnsOf("'f64FlopsPerSecond'", "xla::Dot<f64,f64,f64>"));
}

TEST_CASE("A large matmul nears its card's published peak", "[estimators]") {
  const auto [card, type, teraflops] =
      GENERATE(table<std::string, std::string, double>({{"p100", "f64", 5.3},
                                                        {"v100", "f64", 7.8},
                                                        {"t4", "f64", 0.254},
                                                        {"a6000", "f64", 0.605},
                                                        {"b300", "f64", 1.25},
                                                        {"b300", "s8", 153.5},
                                                        {"b300", "f4e2m1fn", 14000}}));
  CAPTURE(card, type);
  const double seconds = DotQueries({}, card).seconds(
      {1, 1 << 16, 1 << 16, 1 << 16}, "xla::Dot<" + join({type, type, type}, ",") + ">");
  CHECK(0x1p49 / seconds / 1e12 == Approx(teraflops).epsilon(0.01));
}

TEST_CASE("Threads share one fit, after which a matmul allocates nothing", "[estimators]") {
  const DotQueries dot(inventedDotGrid());
  const auto bound = dot.registry.bind(kBf16Dot, dot.gpu, {"m", "n", "k"});
  std::array<Result, 4> results;
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (Result& result : results) {
      threads.emplace_back([&] { result = bound(300, 500, 700); });
    }
  }
  CHECK(std::count(results.begin(), results.end(), dot({1, 300, 500, 700})) == 4);
  CHECK(allocationsDuring([&] { results[0] = bound(3000, 50, 7000); }) == 0);
}

TEST_CASE("A matmul refuses an empty extent, an unknown type and an IPU", "[estimators]") {
  const Fields fields{{"m", 8}, {"n", 8}, {"k", 8}};
  const Target h100 = Target::named("h100");
  CHECK(errorOf(kBf16Dot, {{"m", 8}, {"n", 0}, {"k", 8}}, h100).field() == "n");
  CHECK(mentions(errorOf("xla::Dot<bf16,bf61,bf16>", fields, h100), "bf61"));
  CHECK(errorOf(kBf16Dot, fields).code() == ErrorCode::WrongTarget);
}

} // namespace
} // namespace vcost::testing
