#pragma once

// For code that completes the declarations of several related families.

#include "vcost/family.hpp"

namespace vcost::ipu {

/// The fields that `family` has declared so far, to add to.
[[nodiscard]] inline FieldSpecs& declaredFields(Family& family) {
  return family.fields ? *family.fields : family.fields.emplace();
}

} // namespace vcost::ipu
