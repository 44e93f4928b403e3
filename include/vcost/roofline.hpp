#pragma once

#include "vcost/registry.hpp"

namespace vcost {

/// Adds the module "roofline", whose vertices stand in for those that a kind of machine lacks
/// (docs/machines.md). A network uses them even if its registry does not have them.
void addRoofline(Registry& registry);

} // namespace vcost
