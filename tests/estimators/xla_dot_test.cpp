#include "support/testing.hpp"
#include "xla/dot.hpp"

#include <algorithm>
#include <array>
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
           explanation.warnings.at(0).find(text) != std::string::npos;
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
