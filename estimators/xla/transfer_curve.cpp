#include "xla/transfer_curve.hpp"

#include <algorithm>
#include <cmath>

namespace vcost::xla {
namespace {

/// Isotonic regression, by least absolute distance from `times`: neighbours that are out of
/// order are pooled, and take their median. Small transfers are noisy, and a run's first ones can
/// take ten times too long, which would drag a mean.
std::vector<double> isotonicFit(std::vector<double> times) {
  using Position = std::vector<double>::iterator;
  const auto median = [](Position first, Position last) {
    const auto count = last - first;
    return (first[(count - 1) / 2] + first[count / 2]) / 2;
  };

  std::vector<Position> starts; // Of the pools, each of which is kept sorted.
  for (auto end = times.begin(); end != times.end();) {
    auto start = end++;
    while (!starts.empty() && median(starts.back(), start) > median(start, end)) {
      std::inplace_merge(starts.back(), start, end);
      start = starts.back();
      starts.pop_back();
    }
    starts.push_back(start);
  }
  starts.push_back(times.end());
  for (std::size_t pool = 1; pool != starts.size(); ++pool) {
    std::fill(starts[pool - 1], starts[pool], median(starts[pool - 1], starts[pool]));
  }
  return times;
}

} // namespace

TransferCurve::TransferCurve(const Measurements& measurements) {
  std::vector<double> times;
  times.reserve(measurements.size());
  for (const auto& [bytes, seconds] : measurements) {
    times.push_back(seconds);
  }
  times = isotonicFit(std::move(times));
  for (const auto& [bytes, seconds] : measurements) {
    points_.push_back({bytes, seconds, times[points_.size()]});
  }
}

std::optional<double> TransferCurve::measured(std::uint64_t bytes) const {
  const auto found = std::partition_point(points_.begin(), points_.end(),
                                          [&](const Point& point) { return point.bytes < bytes; });
  return found != points_.end() && found->bytes == bytes ? std::optional(found->measured)
                                                         : std::nullopt;
}

double TransferCurve::fitted(double bytes) const {
  const auto sizeOf = [](const Point& point) { return static_cast<double>(point.bytes); };
  const auto above = std::partition_point(
      points_.begin(), points_.end(), [&](const Point& point) { return sizeOf(point) < bytes; });
  if (above == points_.begin()) {
    return latency();
  }
  const Point& below = above[-1];
  if (above == points_.end()) {
    return below.smoothed * bytes / sizeOf(below);
  }
  return std::lerp(below.smoothed, above->smoothed,
                   (bytes - sizeOf(below)) / (sizeOf(*above) - sizeOf(below)));
}

} // namespace vcost::xla
