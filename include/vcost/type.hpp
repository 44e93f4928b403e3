#pragma once

#include "vcost/count.hpp"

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

/// Bytes in one element.
[[nodiscard]] constexpr Count sizeOf(Type type) {
  switch (type) {
  case Type::Short:
  case Type::UnsignedShort:
  case Type::Half:
    return 2;
  case Type::Int:
  case Type::UnsignedInt:
  case Type::Float:
    return 4;
  case Type::LongLong:
  case Type::UnsignedLongLong:
    return 8;
  default:
    return 1;
  }
}

} // namespace vcost
