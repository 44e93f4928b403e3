#pragma once

// What the models of all kernels share. Times are in seconds.

#include "gpu/card.hpp"
#include "gpu/tuning.hpp"
#include "vcost/estimate.hpp"
#include "vcost/vertex.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>
#include <utility>

namespace vcost::gpu {

inline constexpr double kMicrosecond = 1e-6;

/// The time of two activities that overlap, though not perfectly. A `sharpness` of 1 gives their
/// sum, and a large one the longer of them.
[[nodiscard]] inline double overlapped(double a, double b, double sharpness) {
  const double longer = std::max(a, b);
  return longer == 0
             ? 0
             : longer * std::pow(1 + std::pow(std::min(a, b) / longer, sharpness), 1 / sharpness);
}

/// Nearly 1 while `bytes` are well below `capacity`, and nearly 0 well above it.
[[nodiscard]] inline double shareThatFits(double bytes, double capacity) {
  const double squared = (bytes / capacity) * (bytes / capacity);
  return 1 / (1 + squared * squared);
}

/// A cost that short work pays only in part: `slope` times the work at first, and `full` in the
/// end.
[[nodiscard]] inline double phasedIn(double full, double slope, double work) {
  return slope * work / (1 + slope * work / full);
}

/// How fast one kind of kernel moves data, as shares of the data sheet.
struct MemoryUse {
  double bandwidth;
  double l2Share; ///< What the data may fill of L2, and still be found there.

  /// `coldBytes` are those among `bytes` that are known not to be in L2.
  [[nodiscard]] double seconds(const Card& card, double bytes, double coldBytes = 0) const {
    constexpr double kSavedByL2 = 0.5;
    const double inL2 = (bytes - coldBytes) * shareThatFits(bytes, l2Share * card.l2Bytes);
    return (bytes - kSavedByL2 * inL2) / (bandwidth * card.bytesPerSecond);
  }

  /// For a kernel whose model counts the time of its SMs' loads already.
  [[nodiscard]] double secondsBeyondL2(const Card& card, double bytes, double coldBytes) const {
    const double inL2 = (bytes - coldBytes) * shareThatFits(bytes, l2Share * card.l2Bytes);
    return (bytes - inL2) / (bandwidth * card.bytesPerSecond);
  }
};

/// The parts of a kernel's time, which follow one another.
struct Time {
  double launch = 0;  ///< What even the smallest kernel takes.
  double compute = 0; ///< The SMs are busy.
  double memory = 0;  ///< They wait for memory beyond that.
  double link = 0;    ///< They wait for other devices.

  [[nodiscard]] double total() const { return launch + compute + memory + link; }

  friend Time operator+(const Time& a, const Time& b) {
    return {a.launch + b.launch, a.compute + b.compute, a.memory + b.memory, a.link + b.link};
  }
};

[[nodiscard]] inline Time longerOf(const Time& a, const Time& b) {
  return a.total() < b.total() ? b : a;
}

/// A kernel whose SMs are busy for `compute`, and whose data takes `memory` to move.
[[nodiscard]] inline Time working(double compute, double memory, double sharpness) {
  return {.compute = compute, .memory = overlapped(compute, memory, sharpness) - compute};
}

/// The least that the data sheet allows.
struct Roofline {
  double computeSeconds = 0;
  double bytes = 0;
};

/// One query under way: it gathers the reasons for doubt, and turns a Time into the Estimate.
class Kernel {
public:
  Kernel(const Vertex& vertex, const Target& target)
      : explanation_(vertex.explanation()), parts_(vertex.parts()), card_(&target.view<Card>()) {}

  [[nodiscard]] const Card& card() const { return *card_; }
  [[nodiscard]] Explanation* explanation() const { return explanation_; }
  /// A copy on which to try a method that may not be chosen.
  [[nodiscard]] Kernel unexplained() const {
    Kernel copy = *this;
    copy.explanation_ = nullptr;
    return copy;
  }

  /// The set that describes the kernel itself comes first, since that is the one to calibrate.
  template <typename Numbers> [[nodiscard]] const Numbers& use(const Tuning<Numbers>& tuning) {
    isRough_ = isRough_ || !tuning.isOwn();
    if (!std::exchange(hasSet_, true)) {
      coverage_ = tuning.coverage();
    }
    if (explanation() != nullptr) {
      tuning.explain(*explanation());
    }
    return tuning.numbers();
  }

  /// Marks the figure as reasoned rather than fitted. `warning` holds no shape, so that a network
  /// says it once.
  void doubtIf(bool applies, std::string_view warning) {
    isRough_ = isRough_ || applies;
    if (applies && explanation() != nullptr) {
      warnOnce(*explanation(), warning);
    }
  }

  [[nodiscard]] Estimate finish(Time time, const Roofline& roofline, Count flops) const {
    time.compute += std::max(0.0, roofline.computeSeconds - time.total());
    time.memory += std::max(0.0, roofline.bytes / card_->bytesPerSecond - time.total());
    const Count cycles = Count::floor(std::ceil(time.total() * card_->clockHz));
    const bool isCovered = coverage_ == nullptr || covers(*coverage_, time, roofline, flops);
    if (!isCovered && explanation() != nullptr) {
      explainGap(*coverage_);
    }
    if (explanation() != nullptr && !explanation()->onlyWarns) {
      explain(time, cycles);
    }
    if (parts_ != nullptr) {
      *parts_ = {.launch = Count::round(time.launch * card_->clockHz),
                 .memory = Count::round(time.memory * card_->clockHz)};
    }
    return {.cycles = cycles,
            .flops = flops,
            .fidelity = isRough_ || !isCovered ? Fidelity::Rough : Fidelity::Fitted};
  }

private:
  [[nodiscard]] bool covers(const Coverage& timed, const Time& time, const Roofline& roofline,
                            Count flops) const;
  [[gnu::cold]] void explainGap(const Coverage& timed) const;
  [[gnu::cold]] void explain(const Time& time, Count cycles) const;

  Explanation* explanation_;
  Parts* parts_;
  const Card* card_;
  const Coverage* coverage_ = nullptr; ///< Of the first set.
  bool hasSet_ = false;
  bool isRough_ = false;
};

/// The field's value, or `fallback` if the query leaves it out.
[[nodiscard]] inline double numberOr(const Vertex& v, const FieldKey& key, double fallback) {
  return v.has(key) ? v.number(key).real() : fallback;
}

[[nodiscard]] inline double roundedUp(double value, double step) {
  return std::ceil(value / step) * step;
}

} // namespace vcost::gpu
