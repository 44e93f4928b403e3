#pragma once

// An operator of one's own, for `Registry::addOperator` (docs/operators.md). Link `vcost::core`.

#include "vcost/lowering.hpp"

#include <functional>
#include <string>
#include <vector>

namespace vcost::model {

/// Gives a tensor for each of the node's outputs, of which only the type and the shape count. It is
/// called only if the shapes of the node's inputs are known.
using ShapeRule = std::function<std::vector<Tensor>(const Site&)>;

/// Either function may be left out. That of the built-in operator of this name then applies, and
/// failing that, the shapes are those that the file declares.
struct Operator {
  /// As `Node::op` spells it: "com.acme.Gate".
  std::string name;
  ShapeRule shapes{};
  Lowering lowering{};
};

} // namespace vcost::model
