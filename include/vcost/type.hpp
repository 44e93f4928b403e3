#pragma once

#include "vcost/count.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace vcost {

/// The element types of Poplar. A family that needs others declares an enumeration of its own.
enum class Type : std::uint8_t {
  Bool,
  Char,
  SignedChar,
  UnsignedChar,
  Short,
  UnsignedShort,
  Int,
  UnsignedInt,
  LongLong,
  UnsignedLongLong,
  Quarter,
  Half,
  Float,
};

inline constexpr std::size_t kTypeCount = static_cast<std::size_t>(Type::Float) + 1;

/// The type as Poplar spells it, such as "unsigned int".
[[nodiscard]] std::string_view spelling(Type type);

/// Reads Poplar's spelling or a common one ("f16", "uint32", "unsigned"), in any letter case.
[[nodiscard]] std::optional<Type> parseType(std::string_view text);

[[nodiscard]] constexpr bool isFloating(Type type) {
  return type == Type::Quarter || type == Type::Half || type == Type::Float;
}

namespace detail {
/// In the order of Type. Dividing by a size compiles to a shift when it is written as one.
inline constexpr std::array<std::uint8_t, kTypeCount> kLog2Sizes{0, 0, 0, 0, 1, 1, 2,
                                                                 2, 3, 3, 0, 1, 2};
} // namespace detail

/// Bytes in one element.
[[nodiscard]] constexpr Count sizeOf(Type type) {
  return std::uint64_t{1} << detail::kLog2Sizes[static_cast<std::size_t>(type)];
}

} // namespace vcost
