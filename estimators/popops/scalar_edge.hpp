#pragma once

#include "vcost/field_spec.hpp"

#include <string>
#include <string_view>

namespace vcost::popops {

/// An edge to a single element. It is optional, and if given its size is 1.
[[nodiscard]] inline FieldSpec scalarEdge(std::string_view edge, std::string_view meaning) {
  return field::number(edge, std::string(meaning) + ": one element").between(1, 1).optional();
}

} // namespace vcost::popops
