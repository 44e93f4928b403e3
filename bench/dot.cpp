// How well xla::Dot predicts rows of XLA's table that it has not been given, and how quickly.

#include "xla/dot.hpp"
#include "data.hpp"
#include "held_out.hpp"

#include <fmt/core.h>

#include <map>
#include <random>

namespace vcost::bench {
namespace {

using xla::DotRow;

ErrorsByDevice heldOutDotErrors(const xla::Profiles& profiles,
                                const std::function<bool(const DotRow&)>& isHeldOut) {
  const std::map<std::string, Target> cards{{"sm_90", Target::named("h100")},
                                            {"sm_100_B200", Target::named("b200")},
                                            {"gfx950", Target::named("mi350")}};
  const auto errorOn = [&](const Registry& registry, const DotRow& row) {
    const Target& card = cards.at(row.device);
    const Result result =
        registry.estimate(fmt::format("xla::Dot<{},{},{}>", row.lhs, row.rhs, row.out),
                          {{"b", row.b}, {"m", row.m}, {"n", row.n}, {"k", row.k}}, card);
    return calibration::relativeError(result.seconds(card),
                                      static_cast<double>(result.flops) / row.flopsPerSecond);
  };
  const HoldOut<DotRow> dots{&xla::Tables::dots, xla::dotFamily, errorOn};
  ErrorsByDevice errors;
  dots.addErrors(
      profiles, [&](const DotRow& row) { return cards.contains(row.device) && isHeldOut(row); },
      errors);
  return errors;
}

void dotsWithoutAFifth(benchmark::State& state, const std::string& path) {
  constexpr std::uint64_t kDraws = 20;
  const xla::Profiles profiles = loadedProfiles(path);
  for ([[maybe_unused]] const auto iteration : state) {
    for (std::uint64_t seed = 0; seed != kDraws; ++seed) {
      std::mt19937_64 random(seed);
      const auto isDrawn = [&](const DotRow& /*row*/) { return random() % 5 == 0; };
      countErrors(state, heldOutDotErrors(profiles, isDrawn));
    }
  }
}

/// Every row with this m, n or k, which leaves a gap in the grid or cuts off its edge.
template <std::uint64_t Extent>
void dotsWithoutAnExtent(benchmark::State& state, const std::string& path) {
  const xla::Profiles profiles = loadedProfiles(path);
  const auto hasExtent = [](const DotRow& row) {
    return row.m == Extent || row.n == Extent || row.k == Extent;
  };
  for ([[maybe_unused]] const auto iteration : state) {
    countErrors(state, heldOutDotErrors(profiles, hasExtent));
  }
}

void loadAndFitOneDot(benchmark::State& state, const std::string& path) {
  for ([[maybe_unused]] const auto iteration : state) {
    Registry registry;
    xla::addEstimators(registry, loadedProfiles(path));
    benchmark::DoNotOptimize(registry.estimate(
        "xla::Dot<bf16,bf16,bf16>", {{"m", 1000}, {"n", 3000}, {"k", 700}}, Target::named("h100")));
  }
}

} // namespace

DataBenchmarks dotBenchmarks() {
  const std::string file = "default_matmul_perf_table.txtpb";
  return {{"Dot/rowsHeldOut", file, dotsWithoutAFifth},
          {"Dot/smallestHeldOut", file, dotsWithoutAnExtent<256>},
          {"Dot/middleHeldOut", file, dotsWithoutAnExtent<1024>},
          {"Dot/largestHeldOut", file, dotsWithoutAnExtent<4096>},
          {"Dot/loadAndFit", file, loadAndFitOneDot}};
}

} // namespace vcost::bench
