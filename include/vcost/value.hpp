#pragma once

#include "vcost/count.hpp"
#include "vcost/layout.hpp"
#include "vcost/list.hpp"

#include <bit>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace vcost {

namespace detail {
struct Candidates;
} // namespace detail

/// The value of a field. Lists are referred to, not copied, so making one allocates nothing.
class ValueView {
public:
  enum class Kind : std::uint8_t { Absent, Unsigned, Negative, Real, Boolean, List, Rows };

  constexpr ValueView() = default;
  constexpr ValueView(Count value) : bits_(value.value()), kind_(Kind::Unsigned) {}
  template <std::integral Integer>
  constexpr ValueView(Integer value)
      : bits_(static_cast<std::uint64_t>(value)), kind_(kindOf(value)) {}
  /// A whole number is kept as an integer, so 1024.0 is a valid count.
  ValueView(double value);
  ValueView(List list) : data_(list.stored().data()), bits_(list.size()), kind_(Kind::List) {}
  ValueView(Rows rows) : data_(rows.stored().data()), bits_(rows.size()), kind_(Kind::Rows) {}
  ValueView(std::span<const std::uint64_t> list) : ValueView(List(list)) {}
  ValueView(const std::vector<std::uint64_t>& list) : ValueView(List(list)) {}
  ValueView(const std::vector<std::vector<std::uint64_t>>& rows) : ValueView(Rows(rows)) {}

  /// `value` with other layouts.
  constexpr ValueView(const ValueView& value, Layouts layouts)
      : data_(value.data_), bits_(value.bits_), kind_(value.kind_), layouts_(layouts) {}

  /// A Real, even if `value` is whole.
  [[nodiscard]] static constexpr ValueView ofReal(double value) {
    ValueView view(std::bit_cast<std::uint64_t>(value));
    view.kind_ = Kind::Real;
    return view;
  }

  [[nodiscard]] constexpr Kind kind() const noexcept { return kind_; }
  [[nodiscard]] constexpr Layouts layouts() const noexcept { return layouts_; }

  /// An Unsigned or Boolean itself; the length of a List or of Rows.
  [[nodiscard]] constexpr std::uint64_t size() const noexcept { return bits_; }
  /// An Unsigned, Negative or Real, as a double.
  [[nodiscard]] constexpr double real() const noexcept {
    if (kind_ == Kind::Negative) {
      return static_cast<double>(static_cast<std::int64_t>(bits_));
    }
    return kind_ == Kind::Real ? std::bit_cast<double>(bits_) : static_cast<double>(bits_);
  }
  /// The elements of a List; empty for any other kind.
  [[nodiscard]] List list() const noexcept { return viewAs<std::uint64_t>(Kind::List); }
  /// The lists of Rows; empty for any other kind.
  [[nodiscard]] Rows rows() const noexcept {
    return viewAs<std::vector<std::uint64_t>>(Kind::Rows);
  }

  /// The value as JSON and the command line spell it.
  [[nodiscard]] std::string text() const;

private:
  friend struct detail::Candidates;

  template <std::integral Integer> static constexpr Kind kindOf(Integer value) {
    if constexpr (std::same_as<Integer, bool>) {
      return Kind::Boolean;
    } else if constexpr (std::signed_integral<Integer>) {
      return value < 0 ? Kind::Negative : Kind::Unsigned;
    } else {
      return Kind::Unsigned;
    }
  }

  template <typename Stored> [[nodiscard]] std::span<const Stored> viewAs(Kind kind) const {
    return {static_cast<const Stored*>(data_), kind_ == kind ? bits_ : 0};
  }

  const void* data_ = nullptr;
  std::uint64_t bits_ = 0;
  Kind kind_ = Kind::Absent;
  Layouts layouts_;
};

/// The value of a field, owning its lists: `1024`, `true`, `{64, 7}` or `{{0, 5, 0}, {8, 5, 8}}`.
class Value {
public:
  Value() = default;
  template <typename Number>
    requires std::is_arithmetic_v<Number> || std::same_as<Number, Count>
  Value(Number number) : view_(number) {}
  /// Copies what `view` refers to.
  explicit Value(const ValueView& view);
  Value(std::vector<std::uint64_t> list);
  Value(std::vector<std::vector<std::uint64_t>> rows);
  Value(std::initializer_list<Count> list);
  Value(std::initializer_list<std::initializer_list<Count>> rows);

  [[nodiscard]] const ValueView& view() const noexcept { return view_; }

  friend bool operator==(const Value& a, const Value& b);

private:
  friend class Field;

  ValueView view_;
  std::shared_ptr<const void> lists_;
};

class Field;
class FieldKey;

namespace detail {

/// FNV-1a, never zero. Fields are told apart by this alone, so that reading one by a literal name
/// compares no text.
[[nodiscard]] constexpr std::uint64_t hashFieldName(std::string_view name) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char letter : name) {
    hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
  }
  return (hash ^ (hash >> 32)) | (std::uint64_t{1} << 63);
}
[[nodiscard]] constexpr std::uint64_t hashOf(const FieldKey& key);
[[nodiscard]] inline std::uint64_t hashOf(const Field& field);

} // namespace detail

/// The name of a field, as an estimator reads it. A literal is hashed at compile time. A helper
/// should take it by reference: where the call is not inlined, a copy stalls the processor.
class FieldKey {
public:
  consteval FieldKey(const char* name) : FieldKey(std::string_view(name)) {}
  constexpr FieldKey(std::string_view name) : name_(name), hash_(detail::hashFieldName(name)) {}
  FieldKey(const std::string& name) : FieldKey(std::string_view(name)) {}

  [[nodiscard]] constexpr std::string_view name() const noexcept { return name_; }

private:
  friend constexpr std::uint64_t detail::hashOf(const FieldKey& key);

  std::string_view name_;
  std::uint64_t hash_;
};

/// One field of a query. A field may have layouts and no value.
class Field {
public:
  Field(std::string_view name, Value value, Layouts layouts = {});

  [[nodiscard]] const std::string& name() const noexcept { return name_; }
  [[nodiscard]] const Value& value() const noexcept { return value_; }
  [[nodiscard]] const ValueView& view() const noexcept { return value_.view_; }
  void setLayouts(Layouts layouts) noexcept { value_.view_ = {value_.view_, layouts}; }

private:
  friend std::uint64_t detail::hashOf(const Field& field);

  std::uint64_t hash_;
  Value value_;
  std::string name_;
};

using Fields = std::vector<Field>;

constexpr std::uint64_t detail::hashOf(const FieldKey& key) { return key.hash_; }
inline std::uint64_t detail::hashOf(const Field& field) { return field.hash_; }

} // namespace vcost
