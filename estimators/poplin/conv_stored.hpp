#pragma once

// The fields that a convolution vertex stores, worked out from a query in plain terms. Offsets
// depend on where the tensors lie and cost nothing, so they are all 0.

#include "poplin/conv_work.hpp"
#include "vcost/value.hpp"

#include <functional>

namespace vcost::poplin {

/// The counts of the groups, and the edges that have a row for each.
[[nodiscard]] Fields storedConvGroups(ConvGroups groups, Count weightRowsPerGroup = 1);

/// Writes the field 'worklists' of one kernel. Throws Limit if that would take millions of numbers.
struct WorklistWriter {
  RunFormat format;
  Count workers;
  /// Turns the length of a run into the number that stands for it.
  std::function<Count(Count)> stored = std::identity();

  /// One run for each worker.
  [[nodiscard]] Field flat(const PlainWork& work) const;
  /// A row for each worker at each of `kernelPositions`, with the worker's runs `repeats` times.
  [[nodiscard]] Field rows(const PlainWork& work, Count kernelPositions, Count repeats = 1) const;
};

} // namespace vcost::poplin
