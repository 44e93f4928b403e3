#pragma once

#include "vcost/work/builder.hpp"

#include <functional>
#include <optional>

namespace vcost::model::passes {

struct SampledMask {
  Mask mask;
  /// Whether `mask` describes all that the tensor does, so that a kernel need not read it.
  bool isExact = false;
};

/// Tells from some of its elements whether a mask hides all later keys, or all outside a window.
/// `addend` gives what it adds to the score at a position of [batch, heads, queries, keys].
[[nodiscard]] std::optional<SampledMask>
sampleMask(const Shape& scores, const std::function<double(std::uint64_t)>& addend);

} // namespace vcost::model::passes
