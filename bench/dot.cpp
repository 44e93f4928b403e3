// How well xla::Dot predicts rows of XLA's table that it has not been given, and how quickly.

#include "xla/dot.hpp"
#include "data.hpp"
#include "vcost/modules/xla.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

namespace vcost::bench {
namespace {

using xla::DotRow;
using DotErrors = std::map<std::string, std::vector<double>>;

/// By device, the error in percent on each row that `isHeldOut` picks, as estimated from the
/// others.
DotErrors heldOutDotErrors(const std::vector<DotRow>& rows,
                           const std::function<bool(const DotRow&)>& isHeldOut) {
  const std::map<std::string, Target> cards{{"sm_90", Target::named("h100")},
                                            {"sm_100_B200", Target::named("b200")},
                                            {"gfx950", Target::named("mi350")}};
  auto kept = std::make_shared<xla::Tables>();
  std::vector<DotRow> heldOut;
  for (const DotRow& row : rows) {
    (cards.contains(row.device) && isHeldOut(row) ? heldOut : kept->dots).push_back(row);
  }
  Registry registry;
  registry.add(xla::dotFamily(kept));
  DotErrors errors;
  for (const DotRow& row : heldOut) {
    const Target& card = cards.at(row.device);
    const Result result =
        registry.estimate(fmt::format("xla::Dot<{},{},{}>", row.lhs, row.rhs, row.out),
                          {{"b", row.b}, {"m", row.m}, {"n", row.n}, {"k", row.k}}, card);
    const double seconds = static_cast<double>(result.flops) / row.flopsPerSecond;
    errors[row.device].push_back(100 * std::abs(result.seconds(card) / seconds - 1));
  }
  return errors;
}

/// Keeps the worst of each figure.
void countDotErrors(benchmark::State& state, DotErrors byDevice) {
  for (auto& [device, errors] : byDevice) {
    std::sort(errors.begin(), errors.end());
    double& median = state.counters[device + " median %"].value;
    double& tail = state.counters[device + " p90 %"].value;
    median = std::max(median, errors[errors.size() / 2]);
    tail = std::max(tail, errors[errors.size() * 9 / 10]);
  }
}

xla::Profiles loadedDots(const std::string& path) {
  xla::Profiles profiles;
  static_cast<void>(profiles.load(path));
  return profiles;
}

void dotsWithoutAFifth(benchmark::State& state, const std::string& path) {
  constexpr std::uint64_t kDraws = 20;
  const xla::Profiles profiles = loadedDots(path);
  for ([[maybe_unused]] const auto iteration : state) {
    for (std::uint64_t seed = 0; seed != kDraws; ++seed) {
      std::mt19937_64 random(seed);
      const auto isDrawn = [&](const DotRow& /*row*/) { return random() % 5 == 0; };
      countDotErrors(state, heldOutDotErrors(profiles.tables()->dots, isDrawn));
    }
  }
}

/// Every row with this m, n or k, which leaves a gap in the grid or cuts off its edge.
template <std::uint64_t Extent>
void dotsWithoutAnExtent(benchmark::State& state, const std::string& path) {
  const xla::Profiles profiles = loadedDots(path);
  const auto hasExtent = [](const DotRow& row) {
    return row.m == Extent || row.n == Extent || row.k == Extent;
  };
  for ([[maybe_unused]] const auto iteration : state) {
    countDotErrors(state, heldOutDotErrors(profiles.tables()->dots, hasExtent));
  }
}

void loadAndFitOneDot(benchmark::State& state, const std::string& path) {
  for ([[maybe_unused]] const auto iteration : state) {
    Registry registry;
    xla::addEstimators(registry, loadedDots(path));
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
