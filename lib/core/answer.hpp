#pragma once

#include "vcost/registry.hpp"

#include <string>
#include <vector>

namespace vcost {

/// A result with what is needed to present it.
struct Answer {
  VertexType vertex;
  Result result;
  std::vector<std::string> warnings;
};

/// Estimates, and gathers the warnings of a doubtful result. If `strict`, a placeholder throws
/// instead.
[[nodiscard]] Answer answer(VertexType vertex, const Fields& fields, const Target& target,
                            bool strict = false);

/// Why the result of a query is doubtful.
[[nodiscard]] std::vector<std::string> warningsOf(const VertexType& vertex, const Fields& fields,
                                                  const Target& target);

} // namespace vcost
