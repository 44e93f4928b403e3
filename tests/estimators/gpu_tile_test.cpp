#include "support/shell.hpp"
#include "support/testing.hpp"

namespace vcost::testing {
namespace {

struct TiledQuery {
  TiledQuery(Fields fields, std::uint64_t m = 4096, const Target& target = Target::named("h100")) {
    fields.insert(fields.end(), {{"m", m}, {"n", 4096}, {"k", 4096}});
    result = builtins().estimate("gpu::Matmul<bf16>", fields, target, &explanation);
  }
  double operator[](std::string_view name) const { return explanation.choice(name).value_or(-1); }

  Explanation explanation;
  Result result;
};

Fields wholeTile(int rows, int columns, int depth, int stages, int splits = 1) {
  return {{"tileM", rows},
          {"tileN", columns},
          {"tileK", depth},
          {"stages", stages},
          {"splitK", splits}};
}

TEST_CASE("Shared memory, occupancy and waves follow from a tile", "[estimators]") {
  const TiledQuery query(wholeTile(128, 64, 64, 3, 2));
  CHECK(query["sharedBytes"] == 3 * 64 * (128 + 64) * 2);
  CHECK(query["occupancy"] == 3); // 72 KiB each, of 227.
  CHECK(query["waves"] == Approx(32.0 * 64 * 2 / (132 * 3)));
  CHECK(TiledQuery(wholeTile(128, 256, 16, 2))["occupancy"] ==
        1); // Its sums fill half the registers.
  CHECK(query.result.flops == 2ULL * 4096 * 4096 * 4096);
  CHECK(query.result.fidelity == Fidelity::Rough);
  CHECK(contains(query.explanation.warnings.at(0), "tile"));
}

TEST_CASE("The model chooses the best of what a tile leaves open", "[estimators]") {
  const auto m = GENERATE(8U, 4096U);
  const Field given = GENERATE(Field("tileM", 64), Field("tileN", 96), Field("tileK", 32),
                               Field("stages", 5), Field("splitK", 3));
  const TiledQuery open({given}, m);
  CHECK(open[given.name()] == given.view().real());
  Fields chosen;
  for (const char* name : {"tileM", "tileN", "tileK", "stages", "splitK"}) {
    chosen.emplace_back(name, static_cast<std::uint64_t>(open[name]));
  }
  CHECK(TiledQuery(chosen, m).result == open.result);
  for (Field& field : chosen) {
    field =
        field.name() == given.name() ? field : Field(field.name(), field.name()[0] == 't' ? 32 : 1);
  }
  CHECK(TiledQuery(chosen, m).result.cycles > open.result.cycles);
}

TEST_CASE("A good tile is near the library's kernel, and a bad one far from it", "[estimators]") {
  const TiledQuery library({});
  CHECK(library["tileM"] * library["tileN"] == 128 * 256);
  CHECK(library["waves"] == Approx(32.0 * 16 / 132));
  CHECK(library.result.fidelity == Fidelity::Fitted);
  const auto slowdown = [](const Fields& tile, std::uint64_t m = 4096) {
    return static_cast<double>(TiledQuery(tile, m).result.cycles) /
           static_cast<double>(TiledQuery({}, m).result.cycles);
  };
  CHECK(slowdown(wholeTile(128, 256, 64, 4)) == Approx(1).margin(0.25));
  CHECK(slowdown(wholeTile(16, 16, 16, 2)) > 4);
  CHECK(slowdown(wholeTile(128, 256, 64, 1)) > 1.2 * slowdown(wholeTile(128, 256, 64, 3)));
  // 16 blocks leave most SMs idle, unless they split k.
  CHECK(slowdown(wholeTile(128, 256, 64, 3), 128) >
        1.5 * slowdown(wholeTile(128, 256, 64, 3, 8), 128));
}

TEST_CASE("A tile that an SM cannot hold does not fit, and a senseless one is bad input",
          "[estimators]") {
  const auto refusal = [](const Fields& tile, const Target& target = Target::named("h100")) {
    return errorOf([&] { static_cast<void>(TiledQuery(tile, 4096, target)); });
  };
  CHECK_NOTHROW(TiledQuery(wholeTile(128, 256, 64, 4)));
  const Error deep = refusal(wholeTile(128, 256, 64, 5));
  CHECK(deep.code() == ErrorCode::DoesNotFit);
  CHECK(deep.field() == "stages");
  CHECK(mentions(deep, "needs 245760 bytes of shared memory, and an SM of h100 has 232448"));
  CHECK(refusal(wholeTile(128, 256, 64, 4), Target::named("a100")).code() == ErrorCode::DoesNotFit);
  CHECK_NOTHROW(TiledQuery(wholeTile(128, 256, 64, 5), 4096,
                           Target::named("h100").with({{"sharedBytesPerSm", 245760}})));
  CHECK(refusal({{"tileK", 8192}}).field() == "tileK");
  CHECK(mentions(refusal({{"tileM", 256}, {"tileN", 256}}), "the sums"));
  CHECK_NOTHROW(TiledQuery({{"tileM", 256}, {"tileN", 256}}, 4096, Target::named("b200")));
  CHECK(refusal({{"tileM", 0}}).code() == ErrorCode::BadField);
}

TEST_CASE("A column of tiles marks those that do not fit, and allocates nothing", "[estimators]") {
  const BoundEstimator bound = builtins().bind(
      "gpu::Matmul<bf16>", Target::named("h100"), {"stages"},
      {{"m", 512}, {"n", 512}, {"k", 512}, {"tileM", 128}, {"tileN", 256}, {"tileK", 64}});
  const std::vector<std::uint64_t> stages{5, 4, 9, 2};
  const std::vector<std::uint64_t> expected{kInfeasible, bound(4).cycles, kInfeasible,
                                            bound(2).cycles};
  std::vector<std::uint64_t> cycles(stages.size());
  CHECK(allocationsDuring([&] { bound.column({stages}, cycles); }) == 0);
  CHECK(cycles == expected);
}

} // namespace
} // namespace vcost::testing
