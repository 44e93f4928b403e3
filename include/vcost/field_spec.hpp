#pragma once

#include "vcost/value.hpp"

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace vcost {

enum class FieldKind : std::uint8_t {
  Number,  ///< An unsigned integer: a scalar's value or an edge's size.
  Signed,  ///< An integer that may be negative.
  Real,    ///< Any finite number.
  Boolean, ///< true or false; 1 and 0 are accepted too.
  List,    ///< A vector's values, or the row sizes of a 2-D edge.
  Rows,    ///< A list of lists.
  Extent,  ///< A 2-D edge of which only the length matters: its row sizes, or how many rows.
};

[[nodiscard]] std::string_view spelling(FieldKind kind);

/// Which layouts of a field change the estimate.
enum class LayoutUse : std::uint8_t { Ignored, Pointer, VectorList };

/// The declaration of one field. The registry checks every query against it before the estimator
/// runs. Start from a function of `vcost::field` and chain the constraints:
///
///     field::number("numK", "How many of the largest values to keep").between(1, 65535)
struct FieldSpec {
  FieldSpec(FieldKind fieldKind, std::string_view fieldName, std::string_view fieldMeaning);

  /// Bounds a number, or each element of a list.
  FieldSpec&& atLeast(std::uint64_t least) &&;
  FieldSpec&& atMost(std::uint64_t most) &&;
  FieldSpec&& between(std::uint64_t least, std::uint64_t most) &&;
  /// A list that needs at least one element.
  FieldSpec&& nonEmpty() &&;
  FieldSpec&& optional() &&;
  FieldSpec&& byDefault(Value value) &&;
  /// Optional, and if given it equals the field `other`. An Extent given as a number equals the
  /// length of `other`.
  FieldSpec&& sameAs(std::string_view other) &&;
  /// Another way to give the field `other`: a query has one or the other. May be repeated.
  FieldSpec&& insteadOf(std::string_view other) &&;
  /// Optional, and meaningful only in a query that gives `other`. If repeated, any of them will do.
  FieldSpec&& onlyWith(std::string_view other) &&;
  FieldSpec&& pricedByLayout(LayoutUse use = LayoutUse::Pointer) &&;
  /// A typical value, for the example that `describe` prints.
  FieldSpec&& forExample(Value value) &&;

  friend bool operator==(const FieldSpec&, const FieldSpec&) = default;

  FieldKind kind;
  LayoutUse layoutUse = LayoutUse::Ignored;
  bool required = true;
  bool mayBeEmpty = true;
  std::uint64_t minimum = 0;
  std::uint64_t maximum = std::numeric_limits<std::uint64_t>::max();
  std::string name;
  std::string meaning;                  ///< With the unit, and the encoding if the vertex packs it.
  std::string mirrors;                  ///< Set by `sameAs`.
  std::vector<std::string> replaces;    ///< Set by `insteadOf`.
  std::vector<std::string> accompanies; ///< Set by `onlyWith`.
  Value defaultValue;
  Value example;
};

using FieldSpecs = std::vector<FieldSpec>;

namespace field {
[[nodiscard]] FieldSpec number(std::string_view name, std::string_view meaning);
[[nodiscard]] FieldSpec signedNumber(std::string_view name, std::string_view meaning);
[[nodiscard]] FieldSpec real(std::string_view name, std::string_view meaning);
[[nodiscard]] FieldSpec boolean(std::string_view name, std::string_view meaning);
[[nodiscard]] FieldSpec list(std::string_view name, std::string_view meaning);
[[nodiscard]] FieldSpec rows(std::string_view name, std::string_view meaning);
[[nodiscard]] FieldSpec extent(std::string_view name, std::string_view meaning);
} // namespace field

} // namespace vcost
