#pragma once

#include "calibration/fit/regression.hpp"

#include <cstddef>
#include <map>
#include <set>
#include <vector>

namespace vcost::calibration {

template <typename Sequence>
[[nodiscard]] Sequence without(Sequence sequence, std::size_t position) {
  sequence.erase(sequence.begin() + static_cast<std::ptrdiff_t>(position));
  return sequence;
}

/// Replaces `kept` if `other` has the better score, and says whether it had.
bool keepBetter(Model& kept, Model other);

/// Adds terms one at a time, and after each exchanges or drops earlier ones while that pays.
class Stepwise {
public:
  /// All the possible terms are sifted on the rows of `sieve`, and the best few are scored on those
  /// of `judge`. A step needs evidence no weaker than `allowed`.
  Stepwise(const Regression& judge, const Regression& sieve, Evidence allowed);

  [[nodiscard]] bool hasSteps() const;

  /// `start` is fitted by the judge. The result has no maximum unless that has one. It stops where
  /// it meets the path of an earlier call.
  [[nodiscard]] Model grow(Model start);

private:
  [[nodiscard]] Terms basesNear(const Terms& terms, const Model& near) const;
  [[nodiscard]] Terms promisingTerms(const Terms& terms, const Model& near) const;
  [[nodiscard]] Model withBestTerm(const Terms& terms, const Model& near) const;
  bool exchangeTerms(Model& model) const;
  bool dropTerm(Model& model) const;

  const Regression* judge_;
  const Regression* sieve_;
  /// For each quantity as it is, its allowed steps. All are positions among the factors.
  std::map<std::size_t, std::vector<std::size_t>> steps_;
  std::set<Terms> visited_;
};

} // namespace vcost::calibration
