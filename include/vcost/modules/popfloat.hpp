#pragma once

#include "vcost/registry.hpp"

namespace vcost::popfloat {

/// Adds PopLibs' casts to and from floating-point formats of any width. Link `vcost::popfloat`.
void addEstimators(Registry& registry);

} // namespace vcost::popfloat
