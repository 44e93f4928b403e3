#pragma once

// What the loop of a column call needs to see.

#include "vcost/estimate.hpp"
#include "vcost/value.hpp"

#include <cstddef>
#include <cstdint>
#include <span>

namespace vcost::detail {

/// Consecutive candidates of a column call, whose values have been checked.
struct Candidates {
  struct Varying {
    ValueView* field; ///< A number in the query.
    const std::uint64_t* values;

    /// Its kind and layouts stay as they are.
    void moveTo(std::size_t candidate) const { field->bits_ = values[candidate]; }
  };

  void moveTo(std::size_t candidate) const {
    first.moveTo(candidate);
    if (!others.empty()) [[unlikely]] {
      for (const Varying& other : others) {
        other.moveTo(candidate);
      }
    }
  }

  Varying first;
  std::span<const Varying> others;
  std::size_t next; ///< If the estimator throws, the candidate at fault.
  std::size_t end;
};

} // namespace vcost::detail
