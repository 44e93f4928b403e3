#pragma once

#include "formula/estimator_file.hpp"

namespace vcost::formula {

/// Answers queries with the formulas of an entry.
class EntryEstimator {
public:
  /// `entry` has its fidelity set.
  EntryEstimator(Entry entry, bool overrides);

  Estimate operator()(const Vertex& vertex, const Target& target) const;

private:
  /// `tuned` is null if the file has no tunables.
  template <typename Real>
  [[nodiscard]] Estimate answer(simd::Vertices<Real>& vertices, const Target& target,
                                TunedNumbers* tuned) const;
  [[nodiscard]] Result askReplaced(const Vertex& vertex, const Target& target) const;

  Entry entry_;
  bool asksReplaced_;
};

/// Every formula of `entry`, those of its parts, ranges and requirements too.
[[nodiscard]] std::vector<const Formula*> formulasOf(const Entry& entry);

} // namespace vcost::formula
