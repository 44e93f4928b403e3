#pragma once

// Which vertex each of PyTorch's operators is.

#include "calibration/trace/call.hpp"
#include "calibration/trace/runs.hpp"
#include "vcost/value.hpp"

#include <string>
#include <string_view>

namespace vcost::calibration::trace {

struct Query {
  std::string vertex;
  Fields fields;
  /// False if it takes a slow path of PyTorch's, which says little of the card.
  bool calibrates = true;
  std::string_view assumption{}; ///< What the trace does not say, for a warning.
};

/// Whether the operator is one vertex together with the operators that it calls.
[[nodiscard]] bool ownsCallees(std::string_view operatorName);
/// Whether it is one of PyTorch's generic element-wise kernels.
[[nodiscard]] bool isElementwise(const Event& kernel);

/// Throws an Error that says why the run is no vertex.
[[nodiscard]] Query queryOf(const Run& run, const Events& events);

/// What the rule for an operator may read.
struct Site {
  Call call;
  const Run* run;
  const Events* events;

  /// That of an operand, as the run's kernels multiply it.
  [[nodiscard]] Element productType(std::size_t position) const;
};

[[nodiscard]] Query convolutionOf(const Site& site);
[[nodiscard]] Query elementwiseOf(const Run& run);

} // namespace vcost::calibration::trace
