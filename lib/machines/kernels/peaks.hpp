#pragma once

#include "machines/kernels/kernel.hpp"

namespace vcost::model {

/// The time that work takes at a target's peak rates. It refers to the target.
class Peaks {
public:
  /// The keys that every kernel needs, or zero. It is a view of a Target.
  struct Rates {
    explicit Rates(const Target& target);

    double bytesPerSecond;
    double launchSeconds;
    double linkBytesPerSecond;
    Count memoryBytes;
    Count onChipBytes;
  };

  explicit Peaks(const Target& target) : target_(&target), rates_(&target.view<Rates>()) {}

  [[nodiscard]] const Rates& rates() const { return *rates_; }

  /// Of the bytes of the kernels that are priced from now on, so much is on the chip as they start.
  void setReadyShare(double share) { readyShare_ = share; }
  [[nodiscard]] double readyShare() const { return readyShare_; }
  /// Of these bytes, those that are not on the chip.
  [[nodiscard]] Count offChip(Count bytes) const {
    return readyShare_ == 0 ? bytes : minusOrZero(bytes, Count::round(bytes.real() * readyShare_));
  }

  [[nodiscard]] Count leastCycles(const Kernel& kernel) const;
  [[nodiscard]] Count leastCycles(const work::Collective& collective) const;
  /// The least without a switch that sums, which only an estimator can know of.
  [[nodiscard]] Count ringCycles(const work::Collective& collective) const;
  [[nodiscard]] Count computeCycles(Count flops, Element element) const;
  [[nodiscard]] Count memoryCycles(Count bytes) const;
  [[nodiscard]] Count cyclesOf(double seconds) const;

  /// Adds the time of work of which a launch's vertex has not been told.
  void addUntold(Launch& launch, const Extra& extra) const;

private:
  [[nodiscard]] Count vectorCycles(const Extra& extra) const;

  const Target* target_;
  const Rates* rates_;
  double readyShare_ = 0;
};

} // namespace vcost::model
