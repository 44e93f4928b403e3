#pragma once

#include <compare>
#include <concepts>
#include <cstdint>

namespace vcost {

namespace detail {
[[noreturn, gnu::cold]] void throwCountTooLarge();
[[noreturn, gnu::cold]] void throwCountNegative();
[[noreturn, gnu::cold]] void throwDivisionByZero();
} // namespace detail

/// An unsigned 64-bit number of cycles, flops or elements that cannot wrap. Arithmetic that leaves
/// the range, or divides by zero, throws an Error with the code Overflow.
class Count {
public:
  constexpr Count() = default;

  template <std::integral Integer>
  constexpr Count(Integer value) : value_(static_cast<std::uint64_t>(value)) {
    if constexpr (std::signed_integral<Integer>) {
      if (value < 0) {
        detail::throwCountNegative();
      }
    }
  }

  /// The whole part of `value`.
  [[nodiscard]] static constexpr Count floor(double value) {
    if (value < 0) {
      detail::throwCountNegative();
    }
    if (!(value < 0x1p64)) {
      detail::throwCountTooLarge();
    }
    return static_cast<std::uint64_t>(value);
  }
  /// The count nearest to `value`.
  [[nodiscard]] static constexpr Count round(double value) { return floor(value + 0.5); }

  [[nodiscard]] constexpr std::uint64_t value() const noexcept { return value_; }
  [[nodiscard]] constexpr double real() const noexcept { return static_cast<double>(value_); }

  friend constexpr bool operator==(Count, Count) = default;
  friend constexpr auto operator<=>(Count, Count) = default;

  friend constexpr Count operator+(Count a, Count b) {
    std::uint64_t sum = 0;
    if (__builtin_add_overflow(a.value_, b.value_, &sum)) {
      detail::throwCountTooLarge();
    }
    return sum;
  }
  friend constexpr Count operator-(Count a, Count b) {
    if (a.value_ < b.value_) {
      detail::throwCountNegative();
    }
    return a.value_ - b.value_;
  }
  friend constexpr Count operator*(Count a, Count b) {
    std::uint64_t product = 0;
    if (__builtin_mul_overflow(a.value_, b.value_, &product)) {
      detail::throwCountTooLarge();
    }
    return product;
  }
  friend constexpr Count operator/(Count a, Count b) { return a.value_ / b.asDivisor(); }
  friend constexpr Count operator%(Count a, Count b) { return a.value_ % b.asDivisor(); }

  constexpr Count& operator+=(Count other) { return *this = *this + other; }
  constexpr Count& operator-=(Count other) { return *this = *this - other; }
  constexpr Count& operator*=(Count other) { return *this = *this * other; }
  constexpr Count& operator/=(Count other) { return *this = *this / other; }

private:
  [[nodiscard]] constexpr std::uint64_t asDivisor() const {
    if (value_ == 0) {
      detail::throwDivisionByZero();
    }
    return value_;
  }

  std::uint64_t value_ = 0;
};

/// `a / b`, rounded up.
[[nodiscard]] constexpr Count ceilDiv(Count a, Count b) {
  return (a / b).value() + (a % b == 0 ? 0U : 1U);
}
/// The least multiple of `step` that is at least `a`.
[[nodiscard]] constexpr Count roundUp(Count a, Count step) { return ceilDiv(a, step) * step; }
/// `a - b`, or zero if `b` is the larger.
[[nodiscard]] constexpr Count minusOrZero(Count a, Count b) { return a > b ? a - b : 0; }
[[nodiscard]] constexpr Count min(Count a, Count b) { return b < a ? b : a; }
[[nodiscard]] constexpr Count max(Count a, Count b) { return a < b ? b : a; }

} // namespace vcost
