#pragma once

#include "vcost/count.hpp"

#include <cstdint>
#include <optional>
#include <string_view>

namespace vcost {

/// The types in which today's networks hold their numbers. Formats of one width that no machine
/// prices apart share a name: `F8` is any 8-bit float, and `S8` a signed or unsigned byte.
enum class Element : std::uint8_t {
  Bool,
  S2,
  S4,
  S8,
  S16,
  S32,
  S64,
  F4,
  F8,
  F16,
  Bf16,
  Tf32, ///< Stored as F32, and multiplied with a shorter mantissa.
  F32,
  F64,
};

/// The type as the vertices of a machine spell it, such as "bf16".
[[nodiscard]] std::string_view spelling(Element element);

/// Reads that spelling or a common one ("half", "bfloat16", "fp8", "int4"), in any letter case.
[[nodiscard]] std::optional<Element> parseElement(std::string_view text);

[[nodiscard]] constexpr bool isFloating(Element element) { return element >= Element::F4; }

/// Bits that one element takes in memory.
[[nodiscard]] constexpr unsigned bitsOf(Element element) {
  using enum Element;
  switch (element) {
  case S2:
    return 2;
  case S4:
  case F4:
    return 4;
  case Bool:
  case S8:
  case F8:
    return 8;
  case S16:
  case F16:
  case Bf16:
    return 16;
  case S32:
  case Tf32:
  case F32:
    return 32;
  case S64:
  case F64:
    break;
  }
  return 64;
}

/// Bytes that so many elements take, packed.
[[nodiscard]] constexpr Count bytesOf(Count elements, Element element) {
  const Count bits = bitsOf(element);
  return bits < 8 ? ceilDiv(elements, 8 / bits) : elements * (bits / 8);
}

} // namespace vcost
