#pragma once

#include "vcost/type.hpp"

#include <cstddef>
#include <functional>
#include <iosfwd>
#include <string>

namespace poplar {

/// An element type.
class Type {
public:
  constexpr Type() = default;
  constexpr explicit Type(vcost::Type type) : type_(type) {}

  /// On the IPU a long has the 32 bits of an int, but it is another type, with a name of its own.
  [[nodiscard]] constexpr Type asLong() const {
    Type renamed = *this;
    renamed.isLong_ = true;
    return renamed;
  }

  [[nodiscard]] constexpr vcost::Type native() const { return type_; }

  [[nodiscard]] std::string toString() const {
    if (isLong_) {
      return type_ == vcost::Type::Int ? "long" : "unsigned long";
    }
    return std::string(spelling(type_));
  }
  [[nodiscard]] constexpr bool isFloatingPoint() const { return isFloating(type_); }
  [[nodiscard]] constexpr bool requiresMetadata() const { return type_ == vcost::Type::Quarter; }

  friend constexpr auto operator<=>(const Type&, const Type&) = default;

private:
  vcost::Type type_{};
  bool isLong_ = false;
};

std::ostream& operator<<(std::ostream& out, const Type& type);

// NOLINTBEGIN(readability-identifier-naming): Poplar's names
inline constexpr Type BOOL{vcost::Type::Bool};
inline constexpr Type CHAR{vcost::Type::Char};
inline constexpr Type SIGNED_CHAR{vcost::Type::SignedChar};
inline constexpr Type UNSIGNED_CHAR{vcost::Type::UnsignedChar};
inline constexpr Type SHORT{vcost::Type::Short};
inline constexpr Type UNSIGNED_SHORT{vcost::Type::UnsignedShort};
inline constexpr Type INT{vcost::Type::Int};
inline constexpr Type UNSIGNED_INT{vcost::Type::UnsignedInt};
inline constexpr Type LONG = INT.asLong();
inline constexpr Type UNSIGNED_LONG = UNSIGNED_INT.asLong();
inline constexpr Type LONGLONG{vcost::Type::LongLong};
inline constexpr Type UNSIGNED_LONGLONG{vcost::Type::UnsignedLongLong};
inline constexpr Type QUARTER{vcost::Type::Quarter};
inline constexpr Type HALF{vcost::Type::Half};
inline constexpr Type FLOAT{vcost::Type::Float};
// NOLINTEND(readability-identifier-naming)

} // namespace poplar

template <> struct std::hash<poplar::Type> {
  std::size_t operator()(poplar::Type type) const noexcept {
    return static_cast<std::size_t>(type.native());
  }
};
