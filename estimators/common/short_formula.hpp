#pragma once

namespace vcost {

/// `Function` as an object, so that an Estimator compiles it a second time inside the loop of a
/// column call. That saves a few nanoseconds a candidate, which only a short formula notices.
template <auto Function> struct ShortFormula;

template <typename R, typename... Parameter, R (*Function)(Parameter...)>
struct ShortFormula<Function> {
  R operator()(Parameter... arguments) const { return Function(arguments...); }
};

} // namespace vcost
