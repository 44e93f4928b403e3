#pragma once

// What the loss and the beam search of connectionist temporal classification (CTC) share.

#include "common/placeholder.hpp"
#include "vcost/family.hpp"

#include <initializer_list>
#include <string_view>

namespace vcost::popnn {

/// Input type, type of the intermediate results, and symbol type.
[[nodiscard]] inline Combinations ctcTypes() {
  return (oneOf(Type::Half, Type::Float) * oneOf(Type::Float) + only(Type::Half, Type::Half)) *
         oneOf(Type::UnsignedInt);
}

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

/// Completes the declaration of a vertex to which PopLibs gives no cycles.
[[nodiscard]] inline Family unmodelledCtc(Family family) {
  family.runsOn = RunsOn::Worker;
  family.fidelity = Fidelity::Placeholder;
  family.estimator = Estimator::of<ipu::placeholder<0>>();
  return family;
}

} // namespace vcost::popnn
