// Doubles side by side, on Highway. "simd/dispatch.hpp" reads this file once for each instruction
// set, so its guard toggles.
//
// Arithmetic and square roots give the bits that a double would. `pow` and `log2` are within a few
// units in the last place.

#if defined(VCOST_LANES_TOGGLE) == defined(HWY_TARGET_TOGGLE)
#ifdef VCOST_LANES_TOGGLE
#undef VCOST_LANES_TOGGLE
#else
#define VCOST_LANES_TOGGLE
#endif

#include "vcost/count.hpp"

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <type_traits>

// Formulas are compiled for any processor, and become vector code only by being inlined in `run`.
// Where they are not, they call these functions, whose arguments are all passed in memory.
#define VCOST_LANEWISE(Result, expression)                                                         \
  Result result;                                                                                   \
  _Pragma("GCC unroll 16") for (std::size_t i = 0; i != Vectors; ++i) {                            \
    result.parts_[i] = expression;                                                                 \
  }                                                                                                \
  return result

namespace vcost::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// On Arm, only a function with HWY_ATTR may construct a vector, so none of these can be implicit.
// NOLINTBEGIN(modernize-use-equals-default,modernize-avoid-c-arrays)

/// Several vectors, which keep the processor busy while each waits for its last result.
template <std::size_t Vectors> class Lanes {
  using Reals = hn::ScalableTag<double>;
  using Counts = hn::ScalableTag<std::uint64_t>;
  static constexpr std::size_t kStep = hn::MaxLanes(Reals());
  static_assert(Vectors > 1, "a lone vector would be passed in a register");

public:
  static constexpr std::size_t kWidth = Vectors * kStep;
  /// Below this, a whole number is the last bits of its sum with it.
  static constexpr double kCountLimit = 0x1p52;

  class Mask {
  public:
    HWY_ATTR Mask() {}
    HWY_ATTR Mask(std::same_as<bool> auto holds) {
      _Pragma("GCC unroll 16") for (auto& part : parts_) {
        part = hn::FirstN(Reals(), holds ? kStep : 0);
      }
    }

    [[nodiscard]] HWY_ATTR static Mask firstOf(std::size_t count) {
      VCOST_LANEWISE(Mask,
                     hn::FirstN(Reals(), std::min(kStep, count - std::min(count, i * kStep))));
    }
    HWY_ATTR friend Mask operator!(const Mask& a) { VCOST_LANEWISE(Mask, hn::Not(a.parts_[i])); }
    HWY_ATTR friend Mask operator&&(const Mask& a, const Mask& b) {
      VCOST_LANEWISE(Mask, hn::And(a.parts_[i], b.parts_[i]));
    }
    HWY_ATTR friend Mask operator||(const Mask& a, const Mask& b) {
      VCOST_LANEWISE(Mask, hn::Or(a.parts_[i], b.parts_[i]));
    }
    HWY_ATTR friend bool any(const Mask& a) {
      auto either = a.parts_[0];
      _Pragma("GCC unroll 16") for (std::size_t i = 1; i != Vectors; ++i) {
        either = hn::Or(either, a.parts_[i]);
      }
      return !hn::AllFalse(Reals(), either);
    }

    hn::Mask<Reals> parts_[Vectors];
  };

  HWY_ATTR Lanes() {}
  HWY_ATTR Lanes(double value) {
    _Pragma("GCC unroll 16") for (auto& part : parts_) { part = hn::Set(Reals(), value); }
  }
  HWY_ATTR Lanes(Count value) : Lanes(value.real()) {}

  /// The first of `counts`, and zeros after their end. One at the limit or above gives no number.
  [[nodiscard]] HWY_ATTR static Lanes load(std::span<const std::uint64_t> counts) {
    std::array<std::uint64_t, kWidth> padded;
    const std::uint64_t* from = counts.data();
    if (counts.size() < kWidth) [[unlikely]] {
      from = pad(counts, padded);
    }
    VCOST_LANEWISE(Lanes, toReals(hn::LoadU(Counts(), from + i * kStep)));
  }
  /// Stores the lanes of `which`, which must be whole numbers below the limit.
  HWY_ATTR void store(const Mask& which, std::uint64_t* counts) const {
    const auto limit = hn::Set(Reals(), kCountLimit);
    _Pragma("GCC unroll 16") for (std::size_t i = 0; i != Vectors; ++i) {
      const auto whole = hn::BitCast(Counts(), hn::Xor(parts_[i] + limit, limit));
      hn::StoreU(hn::IfThenElse(hn::RebindMask(Counts(), which.parts_[i]), whole,
                                hn::LoadU(Counts(), counts + i * kStep)),
                 Counts(), counts + i * kStep);
    }
  }
  [[nodiscard]] HWY_ATTR std::array<double, kWidth> values() const {
    std::array<double, kWidth> all;
    _Pragma("GCC unroll 16") for (std::size_t i = 0; i != Vectors; ++i) {
      hn::StoreU(parts_[i], Reals(), all.data() + i * kStep);
    }
    return all;
  }
  /// As a Count has it.
  [[nodiscard]] const Lanes& real() const { return *this; }

#define VCOST_BINARY(Result, name, Function)                                                       \
  HWY_ATTR friend Result name(const Lanes& a, const Lanes& b) {                                    \
    VCOST_LANEWISE(Result, hn::Function(a.parts_[i], b.parts_[i]));                                \
  }
  VCOST_BINARY(Lanes, operator+, Add)
  VCOST_BINARY(Lanes, operator-, Sub)
  VCOST_BINARY(Lanes, operator*, Mul)
  VCOST_BINARY(Lanes, operator/, Div)
  VCOST_BINARY(Lanes, min, Min)
  VCOST_BINARY(Lanes, max, Max)
  VCOST_BINARY(Mask, operator==, Eq)
  VCOST_BINARY(Mask, operator<, Lt)
  VCOST_BINARY(Mask, operator<=, Le)
  VCOST_BINARY(Mask, operator>, Gt)
  VCOST_BINARY(Mask, operator>=, Ge)
#undef VCOST_BINARY
  HWY_ATTR friend Mask operator!=(const Lanes& a, const Lanes& b) { return !(a == b); }
  HWY_ATTR Lanes& operator+=(const Lanes& other) { return *this = *this + other; }
  HWY_ATTR Lanes& operator*=(const Lanes& other) { return *this = *this * other; }
  HWY_ATTR Lanes operator-() const { VCOST_LANEWISE(Lanes, hn::Neg(parts_[i])); }

  HWY_ATTR friend Lanes select(const Mask& holds, const Lanes& a, const Lanes& b) {
    VCOST_LANEWISE(Lanes, hn::IfThenElse(holds.parts_[i], a.parts_[i], b.parts_[i]));
  }
  HWY_ATTR friend Lanes ceil(const Lanes& a) { VCOST_LANEWISE(Lanes, hn::Ceil(a.parts_[i])); }
  HWY_ATTR friend Lanes floor(const Lanes& a) { VCOST_LANEWISE(Lanes, hn::Floor(a.parts_[i])); }
  HWY_ATTR friend Lanes sqrt(const Lanes& a) { VCOST_LANEWISE(Lanes, hn::Sqrt(a.parts_[i])); }
  HWY_ATTR friend Lanes nearestWhole(const Lanes& a) { return floor(a + 0.5); }
  HWY_ATTR friend Mask isMultiple(const Lanes& value, const Lanes& step) {
    return floor(value / step) * step == value;
  }

  [[gnu::noinline]] HWY_ATTR friend Lanes log2(const Lanes& a) {
    VCOST_LANEWISE(Lanes, hn::Log2(Reals(), a.parts_[i]));
  }
  /// `base` is not negative.
  HWY_ATTR friend Lanes pow(const Lanes& base, const Lanes& exponent) {
    return (max(base, std::numeric_limits<double>::min()).log() * exponent).exp();
  }
  HWY_ATTR friend Lanes pow(double base, const Lanes& exponent) {
    return (std::log(base) * exponent).exp();
  }
  HWY_ATTR friend Lanes pow(const Lanes& base, double exponent) {
    return pow(base, Lanes(exponent));
  }
  [[gnu::noinline]] HWY_ATTR friend Lanes exactLog2(const Lanes& a) {
    std::array<double, kWidth> all = a.values();
    std::ranges::transform(all, all.begin(), [](double value) { return std::log2(value); });
    VCOST_LANEWISE(Lanes, hn::LoadU(Reals(), all.data() + i * kStep));
  }
  [[gnu::noinline]] HWY_ATTR friend Lanes exactPow(const Lanes& base, const Lanes& exponent) {
    std::array<double, kWidth> all = base.values();
    std::ranges::transform(all, exponent.values(), all.begin(),
                           [](double a, double b) { return std::pow(a, b); });
    VCOST_LANEWISE(Lanes, hn::LoadU(Reals(), all.data() + i * kStep));
  }

  /// Calls `body` as this instruction set's code.
  template <typename Body>
  [[gnu::noinline, gnu::flatten]] HWY_ATTR static auto run(const Body& body) {
    return body();
  }

private:
  [[gnu::noinline]] static const std::uint64_t* pad(std::span<const std::uint64_t> counts,
                                                    std::array<std::uint64_t, kWidth>& padded) {
    std::fill(std::ranges::copy(counts, padded.begin()).out, padded.end(), 0);
    return padded.data();
  }
  HWY_ATTR static hn::Vec<Reals> toReals(const hn::Vec<Counts>& counts) {
    const auto limit = hn::Set(Reals(), kCountLimit);
    const auto fits = hn::Eq(hn::ShiftRight<52>(counts), hn::Zero(Counts()));
    return hn::IfThenElse(hn::RebindMask(Reals(), fits),
                          hn::Or(hn::BitCast(Reals(), counts), limit) - limit, hn::NaN(Reals()));
  }
  [[nodiscard, gnu::noinline]] HWY_ATTR Lanes log() const {
    VCOST_LANEWISE(Lanes, hn::Log(Reals(), parts_[i]));
  }
  [[nodiscard, gnu::noinline]] HWY_ATTR Lanes exp() const {
    VCOST_LANEWISE(Lanes, hn::Exp(Reals(), parts_[i]));
  }

  hn::Vec<Reals> parts_[Vectors];
};

// NOLINTEND(modernize-use-equals-default,modernize-avoid-c-arrays)

} // namespace vcost::simd::HWY_NAMESPACE

#undef VCOST_LANEWISE
#endif
