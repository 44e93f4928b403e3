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

/// Stepwise regression: adds a term at a time, then swaps or drops terms while the score improves.
class Stepwise {
public:
  /// All the candidate terms are screened on the rows of `screening`, and the best few are scored
  /// on those of `scoring`. A step needs evidence no weaker than `allowed`.
  Stepwise(const Regression& scoring, const Regression& screening, Evidence allowed);

  [[nodiscard]] bool hasSteps() const;

  /// `start` is fitted on the scoring rows. The result has a maximum only if `start` has one.
  /// The search stops at a set of terms that an earlier call has visited.
  [[nodiscard]] Model grow(Model start);

private:
  [[nodiscard]] Terms basesNear(const Terms& terms, const Model& near) const;
  [[nodiscard]] Terms promisingTerms(const Terms& terms, const Model& near) const;
  [[nodiscard]] Model withBestTerm(const Terms& terms, const Model& near) const;
  bool exchangeTerms(Model& model) const;
  bool dropTerm(Model& model) const;

  const Regression* scoring_;
  const Regression* screening_;
  /// For each quantity as it is, its allowed steps. All are positions among the factors.
  std::map<std::size_t, std::vector<std::size_t>> steps_;
  std::set<Terms> visited_;
};

} // namespace vcost::calibration
