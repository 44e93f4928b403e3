#pragma once

#include <cstdint>

namespace poplar::layout {

// A query can give only the layouts of vcost::Layout. The others are here for `switch` statements.
enum class Vector : std::uint8_t {
  OnePtr,
  Span,
  ShortSpan,
  ScaledPtr32,
  ScaledPtr64,
  ScaledPtr128,
  NotAVector
};
enum class VectorList : std::uint8_t {
  DeltaNElements,
  DeltaN,
  OnePtr,
  ScaledPtr32,
  ScaledPtr64,
  ScaledPtr128,
  NotAVector
};

} // namespace poplar::layout
