#pragma once

#include "commands/model/listings.hpp"
#include "commands/model/network_report.hpp"

#include <string>
#include <vector>

namespace vcost::commands {

/// Two networks on the same targets.
struct Comparison {
  struct Side {
    std::string path;
    NetworkReport report;
  };

  Side before;
  Side after;

  /// One that only one side has says which.
  [[nodiscard]] std::vector<std::string> warnings() const;
};

/// `target` is a position among the costs.
[[nodiscard]] Listing changedTotals(const Comparison& comparison, std::size_t target);
/// The `most` operators whose time changed most, and the rest as one.
[[nodiscard]] Listing changedOperators(const Comparison& comparison, std::size_t target,
                                       std::size_t most);

[[nodiscard]] std::string comparisonText(const Comparison& comparison);
[[nodiscard]] std::string comparisonJson(const Comparison& comparison);
/// A row for each operator on each target.
[[nodiscard]] std::string comparisonCsv(const Comparison& comparison);
[[nodiscard]] std::string comparisonHtml(const Comparison& comparison);

} // namespace vcost::commands
