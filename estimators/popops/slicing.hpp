#pragma once

// What the vertices that read or overwrite slices of a tensor share.

#include "vcost/argument.hpp"

#include <cstdint>

namespace vcost::popops {

/// Whether slices are copied out of the base tensor or into it.
enum class SliceDirection : std::uint8_t { Read, Update };

/// The types that every plain copy of slices takes.
[[nodiscard]] inline Combinations slicedTypes() {
  using enum Type;
  return oneOf(Half, Float, Int, UnsignedInt, Bool, Char, SignedChar, UnsignedChar);
}

} // namespace vcost::popops
