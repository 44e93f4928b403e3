#pragma once

#include "machines/ipu/planner/candidate.hpp"
#include "machines/ipu/planner/pricing.hpp"

#include <limits>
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
  /// Whether memory ruled out a candidate that might have been the cheapest.
  bool isCramped = false;
};

/// What a candidate may take.
struct Budget {
  Count bytes; ///< Of temporaries on a tile.
  Count cycles = std::numeric_limits<std::uint64_t>::max() - 1;
};

/// Finds the cheapest candidates within the budget. The results refer to the first two arguments.
[[nodiscard]] SearchResult search(const PassProblem& problem, const Toolkit& toolkit,
                                  const IpuTarget& ipu, Budget budget,
                                  const SearchOptions& options);

} // namespace vcost::planner
