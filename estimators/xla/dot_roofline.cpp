#include "xla/dot_roofline.hpp"

#include "xla/dot_peak.hpp"

#include <algorithm>
#include <cmath>

namespace vcost::xla {
namespace {

/// Natural logarithms of the factors by which launch, arithmetic and memory are slower than peak.
using Slowdown = std::array<double, 3>;

Roofline slowed(Roofline roofline, const Slowdown& by) {
  roofline.launchSeconds *= std::exp(by[0]);
  roofline.flopsPerSecond /= std::exp(by[1]);
  roofline.bytesPerSecond /= std::exp(by[2]);
  return roofline;
}

double misfit(std::span<const DotSample> samples, const Roofline& start, const Slowdown& by) {
  // A pseudo-Huber loss: errors above this count linearly, so that outliers have little weight.
  constexpr double kUsualError = 0.05;
  constexpr double kPullToStart = 0.002;
  const Roofline roofline = slowed(start, by);
  double sum = kPullToStart * (by[0] * by[0] + by[1] * by[1] + by[2] * by[2]);
  for (const auto& [shape, seconds] : samples) {
    const double error = std::log(roofline.seconds(shape) / seconds);
    sum += std::sqrt(error * error + kUsualError * kUsualError);
  }
  return sum;
}

} // namespace

double Roofline::computeSeconds(const DotShape& shape) const {
  const auto [b, m, n, k] = shape;
  return 2 * b * m * n * k / flopsPerSecond;
}

double Roofline::memorySeconds(const DotShape& shape) const {
  const auto [b, m, n, k] = shape;
  const double bits = m * k * bitsOf(types.lhs).real() + k * n * bitsOf(types.rhs).real() +
                      m * n * bitsOf(types.out).real();
  return b * bits / 8 / bytesPerSecond;
}

double Roofline::workSeconds(const DotShape& shape) const {
  const double compute = computeSeconds(shape);
  const double memory = memorySeconds(shape);
  return std::sqrt(compute * compute + memory * memory);
}

Roofline peakRoofline(const Target& target, const DotTypes& types) {
  const GpuTarget& gpu = target.gpu();
  return {.types = types,
          .launchSeconds = gpu.launchNanoseconds.real() * 1e-9,
          .flopsPerSecond = target.view<DotPeaks>().of(types.lhs, types.rhs).flopsPerSecond,
          .bytesPerSecond = gpu.memoryBytesPerSecond.real()};
}

Roofline fitRoofline(std::span<const DotSample> samples, const Roofline& peak) {
  constexpr double kShortestLaunch = 1e-7; // No factor would move a launch of zero.
  // Compute-bound matmuls say little of bandwidth, so it stays near its peak.
  const double slowestMemory = -std::log(0.75);
  constexpr int kHalvings = 8;
  Roofline start = peak;
  start.launchSeconds = std::max(start.launchSeconds, kShortestLaunch);

  // A pattern search: move to the best neighbour, and look closer when there is none.
  Slowdown best{};
  double leastMisfit = misfit(samples, start, best);
  for (int halvings = 0; halvings != kHalvings;) {
    const double step = std::ldexp(1, -halvings);
    const Slowdown centre = best;
    for (const double launch : {-step, 0.0, step}) {
      for (const double compute : {-step, 0.0, step}) {
        for (const double memory : {-step, 0.0, step}) {
          const Slowdown next{centre[0] + launch, centre[1] + compute,
                              std::clamp(centre[2] + memory, 0.0, slowestMemory)};
          if (const double nextMisfit = misfit(samples, start, next); nextMisfit < leastMisfit) {
            leastMisfit = nextMisfit;
            best = next;
          }
        }
      }
    }
    halvings += best == centre ? 1 : 0;
  }
  return slowed(start, best);
}

} // namespace vcost::xla
