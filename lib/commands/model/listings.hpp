#pragma once

// The tables of a report, for both the text and the page.

#include "commands/model/network_report.hpp"

#include <span>
#include <string>
#include <vector>

namespace vcost::commands {

struct Listing {
  using Row = std::vector<std::string>;

  /// As for a render::Table.
  std::string alignment;
  /// The first holds the headings.
  std::vector<Row> rows{};

  [[nodiscard]] bool isEmpty() const { return rows.size() <= 1; }
  /// A blank line and the table, unless it is empty.
  [[nodiscard]] std::string text() const;
};

using Costs = std::span<const model::NetworkCost>;

/// A column for each target.
[[nodiscard]] Listing totalsListing(Costs costs);
[[nodiscard]] Listing stagesListing(const model::NetworkCost& cost);
[[nodiscard]] Listing memoryListing(const model::Memory& memory);

/// These rank by the first target, and have up to `most` rows.
[[nodiscard]] Listing operatorsListing(Costs costs, std::size_t most);
[[nodiscard]] Listing modulesListing(Costs costs, std::size_t most);
[[nodiscard]] Listing repeatsListing(Costs costs, std::size_t most);
[[nodiscard]] Listing unmodelledListing(const model::NetworkCost& cost, std::size_t most);

} // namespace vcost::commands
