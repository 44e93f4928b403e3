#pragma once

#include "vcost/argument.hpp"
#include "vcost/count.hpp"

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace vcost::xla {

/// XLA's primitive types that an array can hold.
enum class ElementType : std::uint8_t {
  Pred,
  S1,
  S2,
  S4,
  S8,
  S16,
  S32,
  S64,
  U1,
  U2,
  U4,
  U8,
  U16,
  U32,
  U64,
  F4E2M1FN,
  F6E2M3FN,
  F6E3M2FN,
  F8E3M4,
  F8E4M3,
  F8E4M3FN,
  F8E4M3FNUZ,
  F8E4M3B11FNUZ,
  F8E5M2,
  F8E5M2FNUZ,
  F8E8M0FNU,
  BF16,
  F16,
  F32,
  F64,
  C64,
  C128,
};

/// As XLA prints it: "bf16".
[[nodiscard]] std::string_view spelling(ElementType type);
[[nodiscard]] Count bitsOf(ElementType type);
/// Of a packed array.
[[nodiscard]] inline Count bytesOf(ElementType type, Count elements) {
  return ceilDiv(elements * bitsOf(type), 8);
}
/// Real or complex.
[[nodiscard]] inline bool isFloating(ElementType type) { return type >= ElementType::F4E2M1FN; }

[[nodiscard]] std::span<const ElementType> elementTypes();
/// Takes only XLA's own spelling, as tables have it.
[[nodiscard]] std::optional<ElementType> parseElementType(std::string_view text);
/// Takes whatever a user may write: "F16", "half".
[[nodiscard]] std::optional<ElementType> elementTypeNamedBy(const Argument& typed);

} // namespace vcost::xla
