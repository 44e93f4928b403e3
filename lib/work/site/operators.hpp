#pragma once

#include "vcost/operator.hpp"

#include <map>
#include <string>

namespace vcost::model {

/// By operator, as `Node::op` spells it.
using ShapeRules = std::map<std::string, ShapeRule, std::less<>>;

struct OperatorSet {
  ShapeRules shapes{};
  Lowerings lowerings{};
};

/// Those that modules have added. Whatever their functions throw becomes an Error that names the
/// module.
[[nodiscard]] OperatorSet operatorsIn(const Registry& registry);

} // namespace vcost::model
