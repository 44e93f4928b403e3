#pragma once

// What the models of all kernels share. Times are in seconds. Each model is a template of
// `Real`, so that one text serves a query and the vectors of a column call.

#include "gpu/card.hpp"
#include "gpu/tuning.hpp"
#include "simd/vertices.hpp"
#include "vcost/estimate.hpp"

#include <fmt/core.h>

#include <string_view>
#include <utility>

namespace vcost::gpu {

using namespace simd;

inline constexpr double kMicrosecond = 1e-6;

/// The time of two activities that overlap, though not perfectly. A `sharpness` of 1 gives their
/// sum, and a large one the longer of them.
template <typename Real>
[[nodiscard]] Real overlapped(const Real& a, const Like<Real>& b, double sharpness) {
  return outOfLine<Real>([&] {
    const Real longer = max(a, b);
    const Real ratio = select(longer == 0, 0.0, min(a, b) / longer);
    // The usual sharpness needs no powers.
    return longer * (sharpness == 4 ? sqrt(hypotenuse(ratio * ratio, 1))
                                    : pow(1 + pow(ratio, sharpness), 1 / sharpness));
  });
}

/// Nearly 1 while `bytes` are well below `capacity`, and nearly 0 well above it.
template <typename Real> [[nodiscard]] Real shareThatFits(const Real& bytes, double capacity) {
  const Real share = bytes / capacity;
  const Real squared = share * share;
  return 1 / (1 + squared * squared);
}

/// A cost that short work pays only in part: `slope` times the work at first, and `full` in the
/// end.
template <typename Real>
[[nodiscard]] Real phasedIn(double full, const Like<Real>& slope, const Real& work) {
  return slope * work / (1 + slope * work / full);
}

template <typename Real> [[nodiscard]] Real roundedUp(const Real& value, double step) {
  return ceil(value / step) * step;
}

/// Those of `bytes` that cannot be on the chip.
template <typename Real> [[nodiscard]] Real beyondL2(const Card& card, const Real& bytes) {
  return max(0.0, bytes - card.l2Bytes);
}

/// How fast one kind of kernel moves data, as shares of the data sheet.
struct MemoryUse {
  double bandwidth;
  double l2Share; ///< What the data may fill of L2, and still be found there.

  /// `coldBytes` are those among `bytes` that are known not to be in L2.
  template <typename Real>
  [[nodiscard]] Real seconds(const Card& card, const Real& bytes,
                             const Like<Real>& coldBytes = 0) const {
    constexpr double kSavedByL2 = 0.5;
    const Real inL2 = (bytes - coldBytes) * shareThatFits(bytes, l2Share * card.l2Bytes);
    return (bytes - kSavedByL2 * inL2) / (bandwidth * card.bytesPerSecond);
  }

  /// For a kernel whose model counts the time of its SMs' loads already.
  template <typename Real>
  [[nodiscard]] Real secondsBeyondL2(const Card& card, const Real& bytes,
                                     const Like<Real>& coldBytes) const {
    const Real inL2 = (bytes - coldBytes) * shareThatFits(bytes, l2Share * card.l2Bytes);
    return (bytes - inL2) / (bandwidth * card.bytesPerSecond);
  }
};

/// The parts of a kernel's time, which follow one another.
template <typename Real> struct Time {
  Real launch = 0;  ///< What even the smallest kernel takes.
  Real compute = 0; ///< The SMs are busy.
  Real memory = 0;  ///< They wait for memory beyond that.
  Real link = 0;    ///< They wait for other devices.

  [[nodiscard]] Real total() const { return launch + compute + memory + link; }

  friend Time operator+(const Time& a, const Time& b) {
    return {a.launch + b.launch, a.compute + b.compute, a.memory + b.memory, a.link + b.link};
  }
  friend Time select(const Truth<Real>& holds, const Time& a, const Time& b) {
    return {select(holds, a.launch, b.launch), select(holds, a.compute, b.compute),
            select(holds, a.memory, b.memory), select(holds, a.link, b.link)};
  }
  friend Time longerOf(const Time& a, const Time& b) { return select(a.total() < b.total(), b, a); }
};

/// A kernel whose SMs are busy for `compute`, and whose data takes `memory` to move.
template <typename Real>
[[nodiscard]] Time<Real> working(const Real& compute, const Real& memory, double sharpness) {
  return {.compute = compute, .memory = overlapped(compute, memory, sharpness) - compute};
}

/// The least that the data sheet allows.
template <typename Real> struct Roofline {
  Real computeSeconds = 0;
  Real bytes = 0;
};

[[gnu::cold]] void explainGap(const Coverage& timed, Explanation& explanation);
[[gnu::cold]] void explainParts(const Time<double>& time, Count cycles, Explanation& explanation);

/// One query under way, or one in each lane: it gathers the reasons for doubt, and turns a Time
/// into the Estimate.
template <typename Real> class Kernel {
public:
  Kernel(Vertices<Real>& vertices, const Target& target)
      : vertices_(&vertices), target_(&target), card_(&target.view<Card>()),
        explanation_(kIsScalar<Real> ? vertices.vertex().explanation() : nullptr) {}

  [[nodiscard]] const Target& target() const { return *target_; }
  [[nodiscard]] const Card& card() const { return *card_; }
  [[nodiscard]] bool branch(const Truth<Real>& holds) const { return vertices_->branch(holds); }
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
    if (explanation_ != nullptr) {
      tuning.explain(*explanation_);
    }
    return tuning.numbers();
  }

  /// Marks the figure as reasoned rather than fitted. `warning` holds no shape, so that a network
  /// says it once.
  void doubtIf(const Truth<Real>& applies, std::string_view warning) {
    isRough_ = isRough_ || applies;
    if (explanation_ != nullptr && any(applies)) {
      warnOnce(*explanation_, warning);
    }
  }

  /// Null unless the query wants more than warnings.
  [[nodiscard]] Explanation* details() const {
    return explanation_ != nullptr && !explanation_->onlyWarns ? explanation_ : nullptr;
  }
  template <typename... Figure>
  void noteIf(const Truth<Real>& applies, std::string_view format, Figure... figures) const {
    if constexpr (kIsScalar<Real>) {
      if (details() != nullptr && applies) {
        details()->notes.push_back(fmt::vformat(format, fmt::make_format_args(figures...)));
      }
    }
  }
  void note(std::string_view format, const auto&... figures) const {
    noteIf(true, format, figures...);
  }

  [[nodiscard]] Estimate finish(const Time<Real>& time, const Roofline<Real>& roofline,
                                const Whole<Real>& flops) const {
    return outOfLine<Real>([&] { return finishAbove(roofline, time, flops); });
  }

private:
  [[nodiscard]] Estimate finishAbove(const Roofline<Real>& roofline, Time<Real> time,
                                     const Whole<Real>& flops) const {
    const Real leastMemory = roofline.bytes / card_->bytesPerSecond;
    time.compute += max(0.0, roofline.computeSeconds - time.total());
    time.memory += max(0.0, leastMemory - time.total());
    Truth<Real> isCovered = true;
    if (coverage_ != nullptr) {
      isCovered = coverage_->covers(time.total(), time.launch, flops.real(),
                                    roofline.computeSeconds > leastMemory);
    }
    return answer(time, flops, isCovered);
  }

  [[nodiscard]] Estimate answer(const Time<double>& time, Count flops, bool isCovered) const {
    const Count cycles = Count::floor(ceil(time.total() * card_->clockHz));
    if (!isCovered && explanation_ != nullptr) {
      explainGap(*coverage_, *explanation_);
    }
    if (details() != nullptr) {
      explainParts(time, cycles, *details());
    }
    if (Parts* const parts = vertices_->vertex().parts()) {
      *parts = {.launch = Count::round(time.launch * card_->clockHz),
                .memory = Count::round(time.memory * card_->clockHz)};
    }
    return {.cycles = cycles,
            .flops = flops,
            .fidelity = isRough_ || !isCovered ? Fidelity::Rough : Fidelity::Fitted};
  }

  [[nodiscard]] Estimate answer(const Time<Real>& time, const Real& flops,
                                const Truth<Real>& isCovered) const
    requires(!kIsScalar<Real>)
  {
    // Powers in lanes may differ in their last bits, which must not decide the rounding.
    constexpr double kMostError = 0x1p-42;
    const Real unrounded = time.total() * card_->clockHz;
    const Real cycles = ceil(unrounded * (1 - kMostError));
    vertices_->require(cycles >= unrounded * (1 + kMostError));
    vertices_->answer(cycles, flops, isRough_ || !isCovered);
    return {};
  }

  Vertices<Real>* vertices_;
  const Target* target_;
  const Card* card_;
  Explanation* explanation_;
  const Coverage* coverage_ = nullptr; ///< Of the first set.
  bool hasSet_ = false;
  Truth<Real> isRough_ = false;
};

/// The field's value, or `fallback` if the query leaves it out.
template <typename Real>
[[nodiscard]] Real numberOr(Vertices<Real>& v, const FieldKey& key, const Like<Real>& fallback) {
  return v.has(key) ? v.number(key).real() : fallback;
}
/// The same for a field that seldom varies, such as a width.
template <typename Real>
[[nodiscard]] double settingOr(Vertices<Real>& v, const FieldKey& key, double fallback) {
  return v.has(key) ? v.setting(key) : fallback;
}

} // namespace vcost::gpu
