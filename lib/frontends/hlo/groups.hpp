#pragma once

// Which devices take part in a collective.

#include "frontends/hlo/module.hpp"

namespace vcost::model::hlo {

struct Groups {
  /// Those of the first group, or of a permutation the pair that lies farthest apart. There are
  /// none if the instruction leaves them out.
  Shape members;
  /// Of all groups together.
  Count devices;
};

[[nodiscard]] Groups groupsOf(const Instruction& instruction);

} // namespace vcost::model::hlo
