#pragma once

// The saved plans of `vcost plan` (docs/planning.md). Link `vcost::planner`.

#include "vcost/planner.hpp"

#include <optional>
#include <string>
#include <string_view>

namespace vcost::planner {

/// A plan, and the IPU that its figures are for.
struct PlanFile {
  Plan plan;
  Target target;

  /// Reads the problem and the partitions of a file, or of its text, and costs them again with
  /// `registry`: on the target that the file holds, or on `instead`.
  [[nodiscard]] static PlanFile fromFile(const std::string& path, const Registry& registry,
                                         const std::optional<Target>& instead = {});
  [[nodiscard]] static PlanFile fromJson(std::string_view json, const Registry& registry,
                                         const std::optional<Target>& instead = {});

  [[nodiscard]] std::string json() const;
  /// Writes the whole file, or leaves what was there.
  void save(const std::string& path) const;
};

} // namespace vcost::planner
