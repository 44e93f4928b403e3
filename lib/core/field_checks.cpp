#include "core/field_checks.hpp"

#include "core/text.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace vcost {
namespace {

using Kind = ValueView::Kind;

constexpr std::uint64_t kUnbounded = std::numeric_limits<std::uint64_t>::max();
constexpr std::uint64_t kLargestSigned = std::numeric_limits<std::int64_t>::max();

bool isSequence(const ValueView& value) {
  return value.kind() == Kind::List || value.kind() == Kind::Rows;
}

bool isBounded(const FieldSpec& spec) { return spec.minimum != 0 || spec.maximum != kUnbounded; }

std::string brief(const ValueView& value) {
  constexpr std::size_t kLongest = 40;
  const std::string text = value.text();
  return text.size() <= kLongest ? text : text.substr(0, kLongest) + "...";
}

std::string expectation(FieldKind kind, const ValueView& given) {
  switch (kind) {
  case FieldKind::Number:
    return given.kind() == Kind::Real && given.real() >= 0x1p64 ? "a whole number below 2^64"
                                                                : "a whole number, 0 or more";
  case FieldKind::Signed:
    return "a whole number that fits in 64 signed bits";
  case FieldKind::Real:
    return "a finite number";
  case FieldKind::Boolean:
    return "true or false";
  case FieldKind::List:
    return fmt::format("a list, such as [{}]",
                       given.kind() == Kind::Unsigned ? given.text() : "64,7");
  case FieldKind::Rows:
    return "a list of lists, such as [[0,5,0],[8,5,8]]";
  case FieldKind::Extent:
    break;
  }
  return "a list of row sizes, or the number of rows";
}

void checkBounds(const FieldSpec& spec, Count number, std::string_view verb) {
  if (number < spec.minimum) {
    rejectField(spec.name,
                fmt::format("{} {}, but the least is {}", verb, number.value(), spec.minimum));
  }
  if (number > spec.maximum) {
    rejectField(spec.name,
                fmt::format("{} {}, but the most is {}", verb, number.value(), spec.maximum));
  }
}

void checkElements(const FieldSpec& spec, List list) {
  for (const Count element : list) {
    checkBounds(spec, element, "holds");
  }
}

template <typename Sequence> bool sameElements(Sequence a, Sequence b) {
  return std::equal(a.stored().begin(), a.stored().end(), b.stored().begin(), b.stored().end());
}

} // namespace

void rejectField(std::string_view field, std::string_view problem) {
  throw Error(ErrorCode::BadField, fmt::format("field {} {}", inQuotes(field), problem), field);
}

bool hasKind(const ValueView& value, FieldKind kind) {
  const bool isUnsigned = value.kind() == Kind::Unsigned;
  const bool isEmptySequence = isSequence(value) && value.size() == 0;
  switch (kind) {
  case FieldKind::Number:
    return isUnsigned;
  case FieldKind::Signed:
    return value.kind() == Kind::Negative || (isUnsigned && value.size() <= kLargestSigned);
  case FieldKind::Real:
    return isUnsigned || value.kind() == Kind::Negative ||
           (value.kind() == Kind::Real && std::isfinite(value.real()));
  case FieldKind::Boolean:
    return value.kind() == Kind::Boolean || (isUnsigned && value.size() <= 1);
  case FieldKind::List:
    return value.kind() == Kind::List || isEmptySequence;
  case FieldKind::Rows:
    return value.kind() == Kind::Rows || isEmptySequence;
  case FieldKind::Extent:
    break;
  }
  return isUnsigned || value.kind() == Kind::List || isEmptySequence;
}

void rejectKind(std::string_view field, const ValueView& value, FieldKind kind) {
  if (value.kind() == Kind::Absent) {
    rejectField(field, fmt::format("is missing; it must be {}", expectation(kind, value)));
  }
  rejectField(field,
              fmt::format("is {}, but it must be {}", brief(value), expectation(kind, value)));
}

void checkValue(const FieldSpec& spec, const ValueView& value) {
  if (!hasKind(value, spec.kind)) {
    rejectKind(spec.name, value, spec.kind);
  }
  if (!spec.mayBeEmpty && value.size() == 0) {
    rejectField(spec.name, "is empty, but it needs at least one element");
  }
  if (!isBounded(spec)) {
    return;
  }
  if (value.kind() == Kind::Unsigned) {
    checkBounds(spec, value.size(), "is");
  }
  checkElements(spec, value.list());
  for (const List row : value.rows()) {
    checkElements(spec, row);
  }
}

void checkLayouts(const FieldSpec& spec, Layouts layouts) {
  for (std::size_t level = 0; level != layouts.depth(); ++level) {
    const bool isListLayout =
        layouts[level] == Layout::DeltaN || layouts[level] == Layout::DeltaNElements;
    if (spec.layoutUse == LayoutUse::Pointer && isListLayout) {
      rejectField(spec.name, fmt::format("is not a vector list, so its layout cannot be {}; use "
                                         "OnePtr, Span, ShortSpan or a ScaledPtr",
                                         spelling(layouts[level])));
    }
    if (spec.layoutUse == LayoutUse::VectorList && (!isListLayout || level != 0)) {
      rejectField(spec.name, "is a vector list, so it has one layout: DeltaNElements or DeltaN");
    }
  }
}

void checkMirror(const FieldSpec& spec, const ValueView& value, const ValueView& original) {
  if (value.kind() == Kind::Absent || original.kind() == Kind::Absent) {
    return;
  }
  const bool agrees =
      value.size() == original.size() &&
      (value.kind() != original.kind() || (sameElements(value.list(), original.list()) &&
                                           sameElements(value.rows(), original.rows())));
  if (!agrees) {
    rejectField(spec.name, fmt::format("is {}, but it must match '{}', which is {}", brief(value),
                                       spec.mirrors, brief(original)));
  }
}

detail::QuickCheck quickCheckFor(const FieldSpec& spec) {
  const std::uint64_t shortest = spec.mayBeEmpty ? 0 : 1;
  const detail::QuickCheck asNumber(Kind::Unsigned, std::max(spec.minimum, shortest), spec.maximum);
  switch (spec.kind) {
  case FieldKind::Number:
  case FieldKind::Real:
    return asNumber;
  case FieldKind::Extent:
    return isBounded(spec) ? asNumber : asNumber.orOfKind(Kind::List);
  case FieldKind::Signed:
    return {Kind::Unsigned, spec.minimum, std::min(spec.maximum, kLargestSigned)};
  case FieldKind::Boolean:
    return isBounded(spec) ? detail::QuickCheck(Kind::Boolean, 0, 1)
                           : detail::QuickCheck(Kind::Boolean, 0, 1).orOfKind(Kind::Unsigned);
  case FieldKind::List:
  case FieldKind::Rows:
    break;
  }
  if (isBounded(spec)) {
    return {};
  }
  return {spec.kind == FieldKind::List ? Kind::List : Kind::Rows, shortest, kUnbounded};
}

} // namespace vcost
