#pragma once

#include "vcost/type.hpp"

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace vcost {

/// An enumeration that can be a template argument: `spelling(e)`, declared beside it, gives the
/// canonical text of each enumerator.
template <typename Enum>
concept SpelledEnum = std::is_enum_v<Enum> && requires(Enum enumerator) {
  { spelling(enumerator) } -> std::convertible_to<std::string_view>;
};

/// One template argument of a vertex.
class Argument {
public:
  enum class Kind : std::uint8_t { Integer, Boolean, Type, Enumerator, Symbol };

  Argument(bool value);
  Argument(Type type);
  template <std::integral Integer>
  Argument(Integer value) : Argument(Kind::Integer, static_cast<std::int64_t>(value), {}) {}
  template <SpelledEnum Enum>
  Argument(Enum enumerator)
      : Argument(Kind::Enumerator, static_cast<std::int64_t>(enumerator), spelling(enumerator)) {}
  /// Reads `text` as an integer, a boolean or a type; anything else is a symbol.
  Argument(std::string_view text);
  Argument(const char* text) : Argument(std::string_view(text)) {}

  [[nodiscard]] Kind kind() const noexcept { return kind_; }
  /// The canonical spelling.
  [[nodiscard]] const std::string& text() const noexcept { return text_; }

  /// The argument as a bool, an integer, a Type, its own enumeration or a std::string_view.
  template <typename T> [[nodiscard]] T as() const {
    if constexpr (std::is_same_v<T, Argument>) {
      return *this;
    } else if constexpr (std::is_constructible_v<T, const std::string&>) {
      return T(text_);
    } else if constexpr (std::is_same_v<T, Count>) {
      return value_;
    } else {
      return static_cast<T>(value_);
    }
  }

  /// Whether `typed`, as a user might write it, names this argument: letter case, other names of
  /// a type and leading namespaces do not matter.
  [[nodiscard]] bool isNamedBy(const Argument& typed) const;

  friend bool operator==(const Argument& a, const Argument& b) { return a.text_ == b.text_; }

private:
  Argument(Kind kind, std::int64_t value, std::string_view text);

  std::int64_t value_ = 0;
  Kind kind_ = Kind::Symbol;
  std::string text_;
};

using Arguments = std::vector<Argument>;

/// A set of template argument lists, written as sums of products:
///
///     oneOf(Type::Half, Type::Float) * oneOf(false, true) + only(Type::Int, false)
class Combinations {
public:
  Combinations() = default;
  explicit Combinations(std::vector<Arguments> lists);

  [[nodiscard]] auto begin() const noexcept { return lists_.begin(); }
  [[nodiscard]] auto end() const noexcept { return lists_.end(); }
  [[nodiscard]] std::size_t size() const noexcept { return lists_.size(); }

  /// Each list of `left` followed by each list of `right`.
  friend Combinations operator*(const Combinations& left, const Combinations& right);
  /// The lists of both.
  friend Combinations operator+(Combinations left, const Combinations& right);
  Combinations& operator+=(const Combinations& more);

private:
  std::vector<Arguments> lists_;
};

namespace detail {
[[nodiscard]] Combinations eachAlone(std::initializer_list<Argument> choices);
[[nodiscard]] Combinations allTogether(std::initializer_list<Argument> arguments);
} // namespace detail

/// One template parameter that takes any of `choices`.
template <typename... Choice> [[nodiscard]] Combinations oneOf(const Choice&... choices) {
  return detail::eachAlone({Argument(choices)...});
}

/// Exactly these arguments, in this order.
template <typename... Each> [[nodiscard]] Combinations only(const Each&... arguments) {
  return detail::allTogether({Argument(arguments)...});
}

/// A family and its template arguments.
struct VertexName {
  std::string family;
  Arguments arguments;

  /// Reads "family<argument,...>". Throws BadName.
  [[nodiscard]] static VertexName parse(std::string_view text);
  [[nodiscard]] std::string text() const;
};

} // namespace vcost
