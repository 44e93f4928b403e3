#pragma once

#include "vcost/element.hpp"

#include <functional>
#include <string>

namespace vcost::model {

/// Another module's vertices for the matmuls of a kind of machine, for `Registry::addSubstitute`.
/// They take the fields `b`, `m`, `n` and `k`. A network uses one if the kind has no `Matmul`, if a
/// third module has overridden it, or if it answers with a fidelity better than Rough.
struct Substitute {
  std::string kind;
  /// The full name of the vertex for products of this type.
  std::function<std::string(Element)> vertex;
};

} // namespace vcost::model
