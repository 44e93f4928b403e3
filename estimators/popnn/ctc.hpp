#pragma once

// What the loss and the beam search of connectionist temporal classification (CTC) share.

#include "vcost/argument.hpp"
#include "vcost/count.hpp"

namespace vcost::popnn {

/// Input type, type of the intermediate results, and symbol type.
[[nodiscard]] inline Combinations ctcTypes() {
  return (oneOf(Type::Half, Type::Float) * oneOf(Type::Float) + only(Type::Half, Type::Half)) *
         oneOf(Type::UnsignedInt);
}

/// What PopLibs gives for a vertex of which it has no model.
inline constexpr Count kCtcConstant = 0;

} // namespace vcost::popnn
