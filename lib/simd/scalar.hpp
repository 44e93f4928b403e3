#pragma once

// A formula is a template of `Real`: a double for one query, or Lanes for many. These are the
// functions of Lanes, for a double.

#include "vcost/count.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>
#include <utility>

namespace vcost::simd {

template <typename Real> inline constexpr bool kIsScalar = std::is_same_v<Real, double>;
/// What a comparison gives.
template <typename Real> using Truth = decltype(std::declval<Real>() < std::declval<Real>());
/// A whole number. Only a lone one is checked for overflow.
template <typename Real> using Whole = std::conditional_t<kIsScalar<Real>, Count, Real>;
/// A parameter that takes a double too.
template <typename Real> using Like = std::type_identity_t<Real>;

using std::ceil;
using std::floor;
using std::log2;
using std::pow;
using std::sqrt;

[[nodiscard]] constexpr bool any(bool holds) { return holds; }
[[nodiscard]] constexpr double select(bool holds, double a, double b) { return holds ? a : b; }
[[nodiscard]] constexpr double min(double a, double b) { return std::min(a, b); }
[[nodiscard]] constexpr double max(double a, double b) { return std::max(a, b); }
[[nodiscard]] constexpr Count nearestWhole(double value) { return Count::round(value); }
[[nodiscard]] constexpr bool isMultiple(Count value, Count step) { return value % step == 0; }
/// Those of Lanes are slow, but have the same last bit, which matters if the result is rounded.
[[nodiscard]] inline double exactLog2(double value) { return std::log2(value); }
[[nodiscard]] inline double exactPow(double base, double exponent) {
  return std::pow(base, exponent);
}

template <typename Real> [[nodiscard]] Truth<Real> isNumber(const Real& value) {
  return value <= std::numeric_limits<double>::infinity();
}

/// For a message, which only a lone query makes.
template <typename Real> [[nodiscard]] double loneValue(const Real& value) {
  if constexpr (kIsScalar<Real>) {
    return value;
  } else {
    return value.values().front();
  }
}

// The standard library's versions of these take care that Lanes could not afford.
template <typename Real> [[nodiscard]] Real hypotenuse(const Real& a, const Like<Real>& b) {
  return sqrt(a * a + b * b);
}
template <typename Real>
[[nodiscard]] Real between(const Like<Real>& from, const Like<Real>& to, const Real& share) {
  return from + share * (to - from);
}

} // namespace vcost::simd
