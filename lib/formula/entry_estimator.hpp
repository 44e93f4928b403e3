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
  [[nodiscard]] Result askReplaced(const Vertex& vertex, const Target& target) const;

  Entry entry_;
  bool asksReplaced_;
};

/// Every formula of `entry`, those of its ranges too.
[[nodiscard]] std::vector<const Formula*> formulasOf(const Entry& entry);

} // namespace vcost::formula
