#pragma once

#include "machines/ipu/planner/candidate.hpp"
#include "machines/ipu/planner/pricing.hpp"

#include <vector>

namespace vcost::planner {

struct Ranked {
  Candidate candidate;
  Price price;
};

struct SearchResult {
  /// The cheapest first. Of equals, the one that comes first in the search's fixed order.
  std::vector<Ranked> best;
  /// If there are none, the least memory that any candidate needs.
  Count leastBytes;
};

/// Finds the cheapest candidates whose temporaries take at most `mostBytes` of a tile. The results
/// refer to the first three arguments.
[[nodiscard]] SearchResult search(const PassProblem& problem,
                                  const std::vector<Arrangement>& arrangements,
                                  const Toolkit& toolkit, const IpuTarget& ipu, Count mostBytes,
                                  const SearchOptions& options);

} // namespace vcost::planner
