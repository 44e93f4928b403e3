#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

namespace vcost::xla {

/// The time of a transfer as a function of its size, from measurements at some sizes.
class TransferCurve {
public:
  /// Seconds by bytes. There is at least one size, and none is zero.
  using Measurements = std::map<std::uint64_t, double>;

  explicit TransferCurve(const Measurements& measurements);

  /// The seconds measured at exactly this size.
  [[nodiscard]] std::optional<double> measured(std::uint64_t bytes) const;

  /// Seconds that never fall as `bytes` grows: a latency floor below the measurements, linear
  /// between them, and a constant bandwidth above.
  [[nodiscard]] double fitted(double bytes) const;

  [[nodiscard]] std::uint64_t fewestBytes() const { return points_.front().bytes; }
  [[nodiscard]] std::uint64_t mostBytes() const { return points_.back().bytes; }
  [[nodiscard]] double latency() const { return points_.front().smoothed; }

private:
  struct Point {
    std::uint64_t bytes;
    double measured;
    double smoothed;
  };

  std::vector<Point> points_;
};

} // namespace vcost::xla
