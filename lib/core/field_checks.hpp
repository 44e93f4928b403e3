#pragma once

// Checks of one value against one declaration. Each throws BadField and names the field.

#include "vcost/detail/query.hpp"
#include "vcost/field_spec.hpp"

#include <string_view>

namespace vcost {

[[noreturn]] void rejectField(std::string_view field, std::string_view problem);

[[nodiscard]] bool hasKind(const ValueView& value, FieldKind kind);
[[noreturn]] void rejectKind(std::string_view field, const ValueView& value, FieldKind kind);

/// The kind and the bounds.
void checkValue(const FieldSpec& spec, const ValueView& value);
void checkLayouts(const FieldSpec& spec, Layouts layouts);
/// That `value` agrees with the field it mirrors.
void checkMirror(const FieldSpec& spec, const ValueView& value, const ValueView& original);

/// A value that passes this also passes `checkValue`.
[[nodiscard]] detail::QuickCheck quickCheckFor(const FieldSpec& spec);

} // namespace vcost
