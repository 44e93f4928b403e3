#pragma once

#include "vcost/field_spec.hpp"

#include <initializer_list>
#include <string_view>

namespace vcost::popnn {

/// A number that the codelet has but the estimate does not depend on.
struct UnpricedField {
  std::string_view name;
  std::string_view meaning;
};

[[nodiscard]] inline FieldSpecs withUnpriced(FieldSpecs fields,
                                             std::initializer_list<UnpricedField> unpriced) {
  for (const auto& [name, meaning] : unpriced) {
    fields.push_back(field::number(name, meaning).optional());
  }
  return fields;
}

} // namespace vcost::popnn
