#pragma once

#include "vcost/error.hpp"
#include "vcost/model.hpp"

#include <map>
#include <optional>
#include <vector>

namespace vcost::model {

/// The plans of the products that have been seen, each found once.
class Plans {
public:
  Plans(const Registry& registry, const Target& target) : planner_(registry, target) {}

  [[nodiscard]] const planner::Planner& planner() const { return planner_; }

  /// Plans those that are new, in parallel.
  void prepare(const std::vector<planner::Problem>& problems, const CostOptions& options);

  /// The problem must have been prepared with the same options. Throws if it has no plan.
  [[nodiscard]] const planner::Plan& of(const planner::Problem& problem,
                                        const CostOptions& options) const;
  /// Over the whole chip; zero if it has no plan.
  [[nodiscard]] Count tempBytesOf(const planner::Problem& problem,
                                  const CostOptions& options) const;

private:
  struct Entry {
    planner::Plan plan;
    std::optional<Error> failure{};
  };

  planner::Planner planner_;
  std::map<Shape, Entry> entries_;
};

} // namespace vcost::model
