#pragma once

#include "vcost/registry.hpp"

namespace vcost::poplin {

/// Adds PopLibs' convolution and linear algebra vertices. Link `vcost::poplin`.
void addEstimators(Registry& registry);

} // namespace vcost::poplin
