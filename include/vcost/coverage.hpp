#pragma once

#include "vcost/target.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <optional>
#include <string_view>

namespace vcost {

/// What the timings behind one set of Tunables covered. `vcost calibrate` records it in the target,
/// beside the set's numbers, so that an estimator can tell when they are fitted to a query.
struct Coverage {
  struct Range {
    double least = std::numeric_limits<double>::max();
    double most = 0;

    void include(double value) {
      least = std::min(least, value);
      most = std::max(most, value);
    }
    /// A model is trusted up to this factor beyond its timings.
    static constexpr double kReach = 4;
    [[nodiscard]] auto isWellBelow(const auto& value) const { return most * kReach < value; }
    [[nodiscard]] auto isWellAbove(const auto& value) const { return least > value * kReach; }
  };

  /// The figures that show whether a machine has changed since it was timed.
  struct Machine {
    [[nodiscard]] static Machine of(const Target& target);

    /// The clock, the peaks of the FPUs and of f16, the memory's bandwidth, and the size of L2.
    std::array<double, 5> device{};
    double linkBytesPerSecond = 0;
  };

  /// The estimate of one query.
  struct Kernel {
    double seconds = 0;
    double launchSeconds = 0;
    double flops = 0;
    bool isOfArithmetic = false; ///< Whether it is compute-bound, and not memory-bound.
  };

  /// The last words of the keys that hold a record.
  static constexpr std::array<std::string_view, 3> kKeys{"timedSeconds", "timedFlopsPerSecond",
                                                         "timedOn"};

  /// The record of a set such as "calibration.matmul16"; nothing if `target` has none. Throws
  /// BadTarget if it is malformed.
  [[nodiscard]] static std::optional<Coverage> read(const Target& target, std::string_view set);
  /// The keys from which `read` gives this record.
  [[nodiscard]] Settings settings(std::string_view set) const;

  /// Whether the timed kernels are near enough to `kernel` in duration and in flops a second.
  [[nodiscard]] bool covers(const Kernel& kernel) const {
    return covers(kernel.seconds, kernel.launchSeconds, kernel.flops, kernel.isOfArithmetic);
  }
  /// The same, for numbers or for vectors of them.
  template <typename Real, typename Truth>
  [[nodiscard]] Truth covers(const Real& time, const Real& launch, const Real& flops,
                             const Truth& isOfArithmetic) const {
    // Long memory-bound kernels scale with their bytes, so such timings extrapolate further.
    constexpr double kLaunchesToStream = 10;
    const Truth streams = !isOfArithmetic && seconds.most > kLaunchesToStream * launch;
    const Truth isTooLong =
        seconds.isWellBelow(time / Range::kReach) || (!streams && seconds.isWellBelow(time));
    // Memory-bound timings say nothing of compute-bound kernels, and the other way round.
    const Real rate = flops / time;
    const Truth hasOtherRate = (isOfArithmetic && flopsPerSecond.isWellBelow(rate)) ||
                               (!isOfArithmetic && flopsPerSecond.isWellAbove(rate));
    const Truth showsRate = flops != 0 && time >= 2 * launch;
    return !(isTooLong || seconds.isWellAbove(time) || (showsRate && hasOtherRate));
  }

  Range seconds{};
  Range flopsPerSecond{};
  Machine machine{};
};

} // namespace vcost
