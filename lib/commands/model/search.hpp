#pragma once

// What `vcost search` and Python's `search` ask for, and the forms of the answer.

#include "commands/model/run.hpp"

namespace vcost::commands {

struct SearchRequest {
  /// Its counts and choices are those that are not left open.
  ModelRequest model;
  std::uint64_t totalDevices = 1;
  std::optional<double> firstTokenSeconds{};
  std::optional<double> tokenSeconds{};
  /// How `vcost model` is to name each target, and any further words that it needs.
  std::vector<std::string> targetWords{};
  std::vector<std::string> moreWords{};
};

/// It has only `text`, `json` and `html`.
[[nodiscard]] ModelResult runSearch(const Registry& registry, const SearchRequest& request);

} // namespace vcost::commands
